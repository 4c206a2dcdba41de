#include "rlinsight/base/intervals.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bitset>

namespace rlinsight {
namespace {

using Moments = std::bitset<64>;
using BytePairs = std::vector<std::pair<std::uint8_t, std::uint8_t>>;

// The same set twice: as intervals, and as one bit per nanosecond.
std::pair<IntervalSet, Moments> both_ways(const BytePairs& pairs) {
  std::vector<Interval> intervals;
  Moments moments;
  for (const auto& [start, length] : pairs) {
    intervals.push_back({start % 56, start % 56 + length % 8});
    for (Nanos at = intervals.back().start; at < intervals.back().end; ++at)
      moments.set(static_cast<std::size_t>(at));
  }
  return {IntervalSet(intervals), moments};
}

}  // namespace

TEST(IntervalSet, AgreesWithCountingEveryMoment) {
  EXPECT_TRUE(rc::check([](const BytePairs& left_pairs, const BytePairs& right_pairs, std::uint8_t from) {
    const auto [left, left_bits] = both_ways(left_pairs);
    const auto [right, right_bits] = both_ways(right_pairs);
    const auto count = [](Moments moments) { return static_cast<Nanos>(moments.count()); };
    RC_ASSERT(left.length() == count(left_bits));
    RC_ASSERT(left.united(right).length() == count(left_bits | right_bits));
    RC_ASSERT(left.without(right).length() == count(left_bits & ~right_bits));
    RC_ASSERT(left.length_within({from % 40, from % 40 + 20}) ==
              count(left_bits & Moments(0xFFFFF) << from % 40));
  }));
}

TEST(Percentile, InterpolatesLikeNumpy) {
  EXPECT_EQ(median({40, 10, 30, 20}), 25);
  EXPECT_EQ(percentile({40, 10, 30, 20}, 90), 37);
  EXPECT_EQ(percentile({7}, 90), 7);
}

}  // namespace rlinsight
