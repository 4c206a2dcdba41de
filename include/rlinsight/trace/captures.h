#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rlinsight/base/number_set.h"
#include "rlinsight/io/file_tree.h"
#include "rlinsight/trace/format.h"
#include "rlinsight/trace/trace_needs.h"

namespace rlinsight {

struct CaptureSource {
  const TraceFormat* format = nullptr;
  // Exports of one and the same capture, the preferred one first. Empty if none can be read.
  std::vector<InputFile> exports;
  Diagnostics unusable;                    // about its other files
  std::optional<std::int64_t> named_rank;  // where a name or a small side file tells it
};

struct CaptureSearch {
  std::vector<CaptureSource> sources;  // by path
  Diagnostics diagnostics;
};

// Decides by content which files are captures, and passes over the others.
CaptureSearch find_captures(const FileTree& tree, unsigned jobs);

// What the relative paths of all files of one capture have in common.
std::string capture_stem(const std::string& relative);

// Leaves out the captures whose names tell a rank that is not wanted.
void drop_other_ranks(std::vector<CaptureSource>& sources, const NumberSet& ranks);

// Of the export that is read first.
inline std::uint64_t size_of(const CaptureSource& source) {
  return source.exports.empty() ? 0 : source.exports.front().size;
}

// Parses the first export that is whole, or else the one with most events. Never throws Error.
Trace read_capture(const CaptureSource& source, const ParseOptions& options, std::string& file_used);

}  // namespace rlinsight
