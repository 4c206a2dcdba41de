#pragma once

#include <string_view>

// Lines for standard error. Control characters in a message are escaped, so names from a profile are safe.
namespace rlinsight::log {

void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

}  // namespace rlinsight::log
