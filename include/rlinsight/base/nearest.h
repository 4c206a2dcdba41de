#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight {

// Levenshtein distance, in bytes.
std::size_t edit_distance(std::string_view from, std::string_view to);

// The first candidate that needs the fewest edits, whatever the case. There must be at least one.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace rlinsight
