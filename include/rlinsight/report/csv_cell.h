#pragma once

#include <string>
#include <string_view>

namespace rlinsight {

// Text from the input as a cell that every spreadsheet takes for text.
std::string csv_text(std::string_view name);

}  // namespace rlinsight
