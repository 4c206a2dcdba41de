#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace rlinsight {

// A stable sort that merges the runs that are in order already, neighbours of like length first.
template <typename Iterator, typename Less>
void merge_runs(Iterator first, Iterator last, const Less& less) {
  constexpr std::ptrdiff_t kShortestRun = 32;
  std::vector<Iterator> starts;
  for (Iterator end = first; end != last;) {
    Iterator start = end;
    end = std::is_sorted_until(start, last, less);
    for (; end != last && end - start < kShortestRun; ++end)
      std::rotate(std::upper_bound(start, end, *end, less), end, end + 1);
    for (; !starts.empty() && (end == last || start - starts.back() <= 2 * (end - start));
         starts.pop_back()) {
      // Mostly the two overlap only where they meet.
      const Iterator from = std::upper_bound(starts.back(), start, *start, less);
      std::inplace_merge(from, start, std::lower_bound(start, end, *(start - 1), less), less);
      start = starts.back();
    }
    starts.push_back(start);
  }
}

// Profilers write their events nearly in order, which suits merging better than std::sort.
// It needs up to half as much memory again, so the largest tables go without it.
template <typename Iterator, typename Less = std::less<>>
void sort_runs(Iterator first, Iterator last, const Less& less = {}) {
  constexpr std::ptrdiff_t kMostMerged = 1'000'000;
  if (last - first <= kMostMerged) {
    merge_runs(first, last, less);
  } else if (!std::is_sorted(first, last, less)) {
    std::sort(first, last, less);
  }
}

}  // namespace rlinsight
