#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "rlinsight/io/json_scanner.h"

namespace rlinsight {

// The elements of a JSON array. Empty if the text is no whole array.
std::vector<JsonValue> elements_of(std::string_view array);

// The same for an array of whole numbers. Empty if any is not, as in torch's "[0, 1, ..., 63]".
std::vector<std::int64_t> integers_of(std::string_view array);

}  // namespace rlinsight
