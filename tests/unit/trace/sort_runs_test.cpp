#include "trace/sort_runs.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace rlinsight::testing {

TEST(SortRuns, GivesWhatAStableSortGives) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  const auto by_key = [](std::pair<unsigned, int> one, std::pair<unsigned, int> other) {
    return one.first < other.first;
  };
  for (const unsigned run : {1U, 3U, 40U, 500U}) {
    for (const int size : {0, 1, 33, 2000}) {
      std::vector<std::pair<unsigned, int>> rows;
      unsigned key = 0;
      for (int i = 0; i < size; ++i) {
        key = static_cast<unsigned>(random() % run == 0 ? random() % 100 : key + random() % 2);
        rows.emplace_back(key, i);
      }
      auto expected = rows;
      std::ranges::stable_sort(expected, by_key);
      sort_runs(rows.begin(), rows.end(), by_key);
      EXPECT_EQ(rows, expected);
    }
  }
}

TEST(SortRuns, MergesRunsThatAreTooLongToCopy) {
  // Two runs with the same keys. Once merged, row i has the key i / 2, and is of the run i % 2.
  constexpr int kRun = 300'000;
  std::vector<std::array<int, 2>> rows(std::size_t{2} * kRun);
  for (int i = 0; i < 2 * kRun; ++i) rows[static_cast<std::size_t>(i)] = {i % kRun, i / kRun};
  sort_runs(rows.begin(), rows.end(), [](const auto& one, const auto& other) { return one[0] < other[0]; });
  int next = 0;
  EXPECT_TRUE(std::ranges::all_of(rows, [&](const auto& row) { return 2 * row[0] + row[1] == next++; }));
}

}  // namespace rlinsight::testing
