#include "trace/sort_runs.h"

#include <gtest/gtest.h>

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

}  // namespace rlinsight::testing
