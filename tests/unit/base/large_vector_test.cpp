#include "rlinsight/base/large_vector.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>

namespace rlinsight {
namespace {

TEST(LargeVector, KeepsEveryItemWhenPagesAreGivenBack) {
  // Items of this size straddle the pages, and 12 MB of them are copied in several parts.
  using Item = std::array<std::uint64_t, 3>;
  constexpr std::uint64_t kCount = 600'000;
  std::vector<Item> items;
  for (std::uint64_t number = 1; number <= kCount; ++number) append_to_large(items, {number, number, number});
  ASSERT_EQ(items.size(), kCount);
  std::uint64_t wrong = 0;
  for (std::uint64_t number = 1; number <= kCount; ++number)
    wrong += items[number - 1] == Item{number, number, number} ? 0 : 1;
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace rlinsight
