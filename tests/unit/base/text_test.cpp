#include "rlinsight/base/text.h"

#include <gtest/gtest.h>

#include "rlinsight/base/time.h"

namespace rlinsight {

TEST(Text, ReplacesOnlyInvalidBytes) {
  EXPECT_EQ(valid_utf8("é\xFF算\xE2\x82"), "é\uFFFD算\uFFFD\uFFFD");
  EXPECT_EQ(valid_utf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Text, ConvertsBetweenBytesAndCodePoints) {
  EXPECT_EQ(code_points("aé算😀\xC0\xAF"), U"aé算😀\uFFFD\uFFFD");
  EXPECT_EQ(utf8_of(U'a') + utf8_of(U'é') + utf8_of(U'算') + utf8_of(U'😀'), "aé算😀");
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1B[2J\n\xC2\x9B"), "a\\x1b[2J\\x0a\\x9b");
}

TEST(Text, ShortensBetweenCharacters) {
  EXPECT_EQ(shortened("算子名称", 3), "算子…");
  EXPECT_EQ(shortened("算子名称", 4), "算子名称");
}

TEST(Text, CountsInGroupsOfThreeDigits) {
  EXPECT_EQ(counted(1, "rank"), "1 rank");
  EXPECT_EQ(counted(999, "rank"), "999 ranks");
  EXPECT_EQ(counted(1'002'003, "op"), "1,002,003 ops");
}

TEST(Text, WritesRankLists) { EXPECT_EQ(number_ranges({0, 1, 2, 7, 9, 10}), "0-2,7,9-10"); }

TEST(Time, MillisecondsKeepEveryNanosecond) {
  EXPECT_EQ(exact_millis(1'775'079'550'507'069'464), "1775079550507.069464");
  EXPECT_EQ(exact_millis(800 * kMillisecond), "800");
  EXPECT_EQ(exact_millis(-1), "-0.000001");
  EXPECT_EQ(exact_millis(0), "0");
}

TEST(Time, HumanDurationsRoundIntoTheNextUnit) {
  EXPECT_EQ(human_duration(999'900'000), "1.00 s");
  EXPECT_EQ(human_duration(14'815'016), "14.8 ms");
  EXPECT_EQ(human_duration(950), "950 ns");
}

}  // namespace rlinsight
