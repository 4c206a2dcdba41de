#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace rlinsight {

// std::inplace_merge copies the shorter run, which would be the peak memory of a large capture. So long runs
// are first cut into shorter ones.
template <typename Iterator, typename Less>
// NOLINTNEXTLINE(misc-no-recursion): each level halves the first run
void merge_neighbours(Iterator first, Iterator middle, Iterator last, const Less& less) {
  constexpr std::ptrdiff_t kMostCopied = 250'000;
  if (first == middle || middle == last) return;
  // Mostly the two overlap only where they meet.
  first = std::upper_bound(first, middle, *middle, less);
  last = std::lower_bound(middle, last, *(middle - 1), less);
  if (std::min(middle - first, last - middle) <= kMostCopied)
    return std::inplace_merge(first, middle, last, less);
  const Iterator first_cut = first + (middle - first) / 2;
  const Iterator second_cut = std::lower_bound(middle, last, *first_cut, less);
  const Iterator between = std::rotate(first_cut, middle, second_cut);
  merge_neighbours(first, first_cut, between, less);
  merge_neighbours(between, second_cut, last, less);
}

// A stable sort that merges the runs that are in order already, neighbours of like length first. Profilers
// write their events nearly in order, which suits it better than std::sort.
template <typename Iterator, typename Less = std::less<>>
void sort_runs(Iterator first, Iterator last, const Less& less = {}) {
  constexpr std::ptrdiff_t kShortestRun = 32;
  std::vector<Iterator> starts;
  for (Iterator end = first; end != last;) {
    Iterator start = end;
    end = std::is_sorted_until(start, last, less);
    for (; end != last && end - start < kShortestRun; ++end)
      std::rotate(std::upper_bound(start, end, *end, less), end, end + 1);
    for (; !starts.empty() && (end == last || start - starts.back() <= 2 * (end - start));
         starts.pop_back()) {
      merge_neighbours(starts.back(), start, end, less);
      start = starts.back();
    }
    starts.push_back(start);
  }
}

}  // namespace rlinsight
