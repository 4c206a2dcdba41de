#include "rlinsight/base/intervals.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bitset>
#include <numeric>

#include "rlinsight/base/interval_cursor.h"
#include "rlinsight/base/search_near.h"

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

TEST(IntervalCursor, AgreesWithCountingEveryMomentInAnyOrder) {
  EXPECT_TRUE(rc::check([](const BytePairs& ranges) {
    // The even moments below 200, so that a range can hold more parts than the cursor adds up itself.
    std::vector<Interval> parts;
    for (Nanos start = 0; start < 200; start += 2) parts.push_back({start, start + 1});
    const IntervalSet set(parts);
    const auto before = [](Nanos moment) { return (std::min<Nanos>(moment, 200) + 1) / 2; };
    IntervalCursor cursor(set);
    for (const auto& [start, length] : ranges) {
      RC_ASSERT(cursor.length_within({start, start + length}) == before(start + length) - before(start));
      RC_ASSERT(cursor.length_before(length) == before(length));
    }
  }));
}

TEST(PartitionPointNear, FindsEveryPointFromEveryHint) {
  for (std::size_t size = 0; size <= 40; ++size) {
    std::vector<std::size_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    for (std::size_t point = 0; point <= size; ++point) {
      for (std::size_t hint = 0; hint <= size; ++hint)
        ASSERT_EQ(partition_point_near(rows, hint, [point](std::size_t row) { return row < point; }), point);
    }
  }
}

TEST(Percentile, InterpolatesLikeNumpy) {
  EXPECT_EQ(median({40, 10, 30, 20}), 25);
  EXPECT_EQ(percentile({40, 10, 30, 20}, 90), 37);
  EXPECT_EQ(percentile({7}, 90), 7);
}

}  // namespace rlinsight
