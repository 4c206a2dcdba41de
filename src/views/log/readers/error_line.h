#pragma once

#include <string>
#include <string_view>

namespace rlinsight::log_view {

// An error's line as a report may show it: short, and without colours, addresses, home folders and whatever
// looks like a secret.
std::string shown_error_line(std::string_view line);

}  // namespace rlinsight::log_view
