#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rlinsight/model/memory_trace.h"
#include "rlinsight/parsers/timeline_parsers.h"

namespace rlinsight {

// The files of one capture that tell about its memory.
struct MemorySource {
  std::optional<InputFile> operator_table;  // operator_memory.csv
  std::optional<InputFile> record_table;    // memory_record.csv
  std::optional<InputFile> ascend_trace;    // for the tables' call stacks and stages
  std::optional<InputFile> ascend_database;
  std::optional<InputFile> snapshot;
  std::optional<CaptureSource> torch;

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
  bool thorough = false;        // also takes torch traces, and databases too damaged to tell what they hold
  bool expects_tables = false;  // the run has Ascend tables outside this tree
};

MemorySearch find_memory_sources(const FileTree& tree, const MemoryQuery& query, unsigned jobs);

// The *_ascend_pt folders that have a memory table, by their relative paths.
std::set<std::string> folders_with_memory_tables(const FileTree& tree);

// Never throws Error: what cannot be read becomes a diagnostic.
MemoryTrace read_memory(const MemorySource& source, const ParseOptions& options);

}  // namespace rlinsight
