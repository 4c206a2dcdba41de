#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace rlinsight {

// A choice of ranks or steps, such as 0-7,16.
struct NumberSet {
  // Inclusive bounds. No range at all means every number.
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;

  [[nodiscard]] bool is_all() const { return ranges.empty(); }
  [[nodiscard]] bool contains(std::int64_t number) const {
    return is_all() || std::ranges::any_of(ranges, [number](const auto& range) {
             return range.first <= number && number <= range.second;
           });
  }
};

}  // namespace rlinsight
