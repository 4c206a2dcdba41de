#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace rlinsight {

// Profilers write their events nearly in order, which suits merging better than std::sort.
// It needs half as much memory again, so the largest tables go without it.
template <typename Iterator, typename Less = std::less<>>
void sort_runs(Iterator first, Iterator last, const Less& less = {}) {
  constexpr std::ptrdiff_t kMostMerged = 1'000'000;
  if (std::is_sorted(first, last, less)) return;
  if (last - first <= kMostMerged) {
    std::stable_sort(first, last, less);
  } else {
    std::sort(first, last, less);
  }
}

}  // namespace rlinsight
