#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rlinsight {

// The words of a command line, sorted by what they are.
struct Arguments {
  std::optional<std::string> help;  // the topic; empty for the overview
  bool wants_version = false;
  bool wants_config = false;
  std::vector<std::string> overrides;  // with the paths as input.path, and -o as output.path
  std::vector<std::string> warnings;
};

// Only the root of rlinsight-mpi looks at its disk to tell a path from a slip. Another node may lack the
// path.
enum class PathCheck : std::uint8_t { OnDisk, None };

// Throws Error with ExitCode::Usage.
Arguments read_arguments(const std::vector<std::string>& words, PathCheck check);

}  // namespace rlinsight
