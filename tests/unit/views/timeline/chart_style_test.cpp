#include "views/timeline/outputs/chart_style.h"

#include <gmock/gmock.h>

namespace rlinsight::chart_style_test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<Interval> gaps_between(const std::vector<Interval>& spans) {
  Timeline timeline{.time = {spans.front().start, spans.back().end}};
  for (const Interval& time : spans) timeline.spans.emplace_back().time = time;
  return long_gaps(timeline);
}

TEST(LongGaps, AreOverTenTimesTheLongestBusyStretch) {
  EXPECT_THAT(gaps_between({{500, 600}, {1600, 1610}}), IsEmpty());
  EXPECT_THAT(gaps_between({{500, 600}, {1610, 1620}, {1700, 1710}, {9000, 9010}}),
              ElementsAre(Interval{600, 1610}, Interval{1710, 9000}));
}

TEST(LongGaps, SpansThatTouchOrNestAreOneBusyStretch) {
  EXPECT_THAT(gaps_between({{0, 100}, {100, 200}, {2000, 2010}}), IsEmpty());
  EXPECT_THAT(gaps_between({{0, 100}, {10, 20}, {2000, 2010}}), ElementsAre(Interval{100, 2000}));
}

}  // namespace
}  // namespace rlinsight::chart_style_test
