#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rlinsight/base/number_set.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/file_tree.h"
#include "rlinsight/model/trace.h"
#include "rlinsight/model/trace_needs.h"

namespace rlinsight {

struct ParseOptions {
  const StageTable& stages;
  NumberSet ranks;  // a parser may stop as soon as it knows that the capture's rank is not wanted
  TraceNeeds needs;
};

// One input format. A new format is one such row in registry.cpp.
struct TimelineParser {
  std::string_view name;  // the value of timeline.parser.type
  std::string_view reads;
  // Whether the file is in this format. `head` is its start, inflated.
  bool (*recognises)(const InputFile& file, std::string_view head);
  // Whether its profiler gives files such a name. If such a file cannot be read, a capture is lost.
  bool (*expects)(std::string_view file_name);
  // Throws Error only when nothing at all can be read.
  Trace (*parse)(const InputFile& file, const ParseOptions& options);
};

std::span<const TimelineParser> timeline_parsers();

struct CaptureSource {
  const TimelineParser* parser = nullptr;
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

// Parses the first export that is whole, or else the one with most events. Never throws Error.
Trace read_capture(const CaptureSource& source, const ParseOptions& options, std::string& file_used);

}  // namespace rlinsight
