#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::msprobe {

// Gets an op's key, still escaped, and its JSON object with the braces. Both live only during the call.
// JsonScanner reads the object; it gives NaN, Infinity and -Infinity as bare words.
using OpVisitor = std::function<void(std::string_view key, std::string_view json)>;

struct DumpOutcome {
  std::string task;         // "statistics", "tensor", ...
  std::string level;        // "L0", "L1", "mix", ...
  bool is_dump = false;     // it has msprobe's "data" object
  bool synthetic = false;   // written by rlinsight-demo
  Diagnostics diagnostics;  // what was repaired or lost; a file that is no dump is a loss too
};

// Streams the ops of a dump.json in recording order, holding one at a time. Goes on after a damaged op, and
// keeps what precedes a cut. `name` is the file's name in diagnostics. Never throws Error.
DumpOutcome read_dump_json(const std::filesystem::path& path, std::string_view name, const OpVisitor& visit,
                           std::size_t window_size = TextWindow::kDefaultSize);

}  // namespace rlinsight::msprobe
