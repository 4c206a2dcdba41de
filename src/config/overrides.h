#pragma once

#include <string_view>

#include "setting.h"

namespace rlinsight::config {

// Reads one argument: key=value, +key=value, ++key=value, or ~key for the default.
Setting parse_override(const KeyTable& table, std::string_view argument);

}  // namespace rlinsight::config
