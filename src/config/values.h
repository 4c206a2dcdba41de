#pragma once

#include <string>

#include "rlinsight/base/number_set.h"
#include "setting.h"

namespace rlinsight::config {

// Checks an interpolated setting against its key, and returns the value in its one standard spelling.
// Null gives the key's default.
Value checked_value(const Setting& setting);

// Reads "all" or "0-7,16". Nothing when the text is neither.
std::optional<NumberSet> parse_number_set(std::string_view text);

// A finite decimal number, or nothing.
std::optional<double> parse_number(std::string_view text);

}  // namespace rlinsight::config
