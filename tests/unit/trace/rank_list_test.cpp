#include "rlinsight/trace/rank_list.h"

#include <gtest/gtest.h>

namespace rlinsight {

TEST(RankList, IsTheSameWhetherListedOrEvenlySpaced) {
  const std::vector<std::int64_t> members{3, 7, 11};
  for (const RankList& ranks : {RankList(members), RankList(3, 4, 3)}) {
    EXPECT_TRUE(std::ranges::equal(ranks.all(), members));
    EXPECT_EQ(ranks.bounds().min, 3);
    EXPECT_EQ(ranks.bounds().max, 11);
    EXPECT_EQ(ranks.place_of(3), 0);
    EXPECT_EQ(ranks.place_of(11), 2);
    for (const std::int64_t other : {-1, 2, 8, 15}) EXPECT_EQ(ranks.place_of(other), std::nullopt);
  }
  EXPECT_EQ(RankList().place_of(0), std::nullopt);
}

}  // namespace rlinsight
