#pragma once

#include <string>
#include <string_view>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"

// Messages about what a user typed, on the command line or in a YAML file.
namespace rlinsight::config {

inline constexpr std::size_t kLongestEcho = 120;

// `origin` is "run.yaml:7", or empty on the command line.
[[noreturn]] inline void refuse(std::string_view origin, const std::string& message) {
  throw Error(origin.empty() ? message : std::string(origin) + ": " + message, ExitCode::Usage);
}

// The user's text in quotes, cut short enough for a message.
inline std::string in_quotes(std::string_view text) {
  return "'" + shortened(printable(text), kLongestEcho) + "'";
}

}  // namespace rlinsight::config
