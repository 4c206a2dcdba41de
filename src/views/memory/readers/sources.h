#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../memory_trace.h"
#include "rlinsight/trace/captures.h"

namespace rlinsight {

// The files of one capture that tell about its memory, where its trace does not.
struct MemorySource {
  std::optional<InputFile> operator_table;  // operator_memory.csv
  std::optional<InputFile> record_table;    // memory_record.csv
  std::optional<InputFile> ascend_trace;    // for the tables' call stacks and stages
  std::optional<InputFile> ascend_database;
  std::optional<InputFile> snapshot;
  std::vector<HistoryEnd> earlier_ends;  // the snapshot's events up to one of these are left out

  std::optional<std::int64_t> named_rank;  // where a name or a small side file tells it
  std::uint64_t size = 0;
};

struct MemorySearch {
  std::vector<MemorySource> sources;
  Diagnostics diagnostics;  // about Ascend captures of the wanted ranks that have no memory data
  bool has_tables = false;  // Ascend's, as CSV or in a database
};

struct MemoryQuery {
  NumberSet ranks;
  bool thorough = false;        // also takes databases too damaged to tell what they hold
  bool expects_tables = false;  // the run has Ascend tables outside this tree
};

MemorySearch find_memory_sources(const FileTree& tree, const MemoryQuery& query);

// Neither throws Error: what cannot be read becomes a diagnostic.

// `parsed` is the source's ascend_trace with its operators' stacks, or null if that has not been read.
MemoryTrace read_memory(const MemorySource& source, const StageTable& stages, const Trace* parsed = nullptr);

// For a trace that was read with kAllocatorNeeds. `file` and `format` are its capture's.
MemoryTrace memory_of_trace(const Trace& trace, const std::string& file, std::string_view format,
                            const StageTable& stages);

inline constexpr TraceNeeds kAllocatorNeeds{.file_order = true, .allocator = true, .object_addresses = true};

}  // namespace rlinsight
