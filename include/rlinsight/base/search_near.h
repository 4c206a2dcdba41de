#pragma once

#include <algorithm>
#include <cstddef>

namespace rlinsight {

// The index that std::partition_point would find. The time grows with the logarithm of its distance from
// `hint`, so questions that come nearly in order take constant time. `hint` is at most the size.
template <typename Rows, typename IsBefore>
std::size_t partition_point_near(const Rows& rows, std::size_t hint, const IsBefore& is_before) {
  const auto* const row = rows.data();
  std::size_t low = hint;
  std::size_t high = hint;
  for (std::size_t step = 1; high < rows.size() && is_before(row[high]); step *= 2) {
    low = high + 1;
    high = std::min(high + step, rows.size());
  }
  for (std::size_t step = 1; low <= hint && low > 0 && !is_before(row[low - 1]); step *= 2) {
    high = low - 1;
    low -= std::min(step, low);
  }
  return static_cast<std::size_t>(std::partition_point(row + low, row + high, is_before) - row);
}

}  // namespace rlinsight
