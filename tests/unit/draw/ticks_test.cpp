#include "rlinsight/draw/ticks.h"

#include <gmock/gmock.h>

namespace rlinsight {
namespace {

std::string tick_labels(Nanos length, int most_parts) {
  const TimeTicks ticks = time_ticks(length, length, most_parts);
  std::string text;
  for (const Nanos tick : multiples_within(0, length, ticks.step)) text += ticks.label(tick) + " ";
  return text + std::string(ticks.unit_name);
}

TEST(Ticks, StepsAreOneTwoOrFive) {
  EXPECT_EQ(nice_step(100, 10), 10);
  EXPECT_EQ(nice_step(101, 10), 20);
  EXPECT_EQ(nice_step(201, 10), 50);
  EXPECT_EQ(nice_step(0, 0), 1);
  EXPECT_EQ(nice_step(kLatestTime, 1), 5'000'000'000'000'000'000);
}

TEST(Ticks, MultiplesIncludeBothEnds) {
  EXPECT_THAT(multiples_within(10, 30, 10), testing::ElementsAre(10, 20, 30));
  EXPECT_THAT(multiples_within(11, 19, 10), testing::IsEmpty());
}

TEST(Ticks, TimeGetsAUnitThatFits) {
  EXPECT_EQ(tick_labels(0, 5), "0 ns");
  EXPECT_EQ(tick_labels(900 * kMicrosecond, 5), "0 200 400 600 800 µs");
  EXPECT_EQ(tick_labels(14 * kMillisecond, 5), "0 5 10 ms");
  EXPECT_EQ(tick_labels(2200 * kMillisecond, 5), "0.0 0.5 1.0 1.5 2.0 s");
  EXPECT_EQ(tick_labels(1200 * kSecond, 5), "0 5 10 15 20 min");
  EXPECT_EQ(tick_labels(9 * (3600 * kSecond), 5), "0 2 4 6 8 h");
}

TEST(Ticks, FineTicksFarFromTheOriginStayExact) {
  EXPECT_EQ(time_ticks(20 * kMillisecond, 601 * kSecond, 4).label(600'005 * kMillisecond), "600.005");
}

}  // namespace
}  // namespace rlinsight
