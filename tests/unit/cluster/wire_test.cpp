#include <gtest/gtest.h>

#include <limits>

#include "rlinsight/base/error.h"
#include "rlinsight/base/time.h"
#include "rlinsight/cluster/any_value.h"

namespace rlinsight {
namespace {

struct Sample {
  std::int64_t number = 7;
  std::optional<std::string> word = "preset";
  std::vector<std::uint32_t> list{1};
};

TEST(Wire, WritesTheDocumentedBytes) {
  EXPECT_EQ(wire::encode(Sample{-2, "ab", {300}}),
            "\x03\x01\x02"
            "ab\x01\xAC\x02");
}

TEST(Wire, ReplacesDefaultValues) {
  const auto sample = wire::decode<Sample>(std::string(3, '\0'));
  EXPECT_EQ(sample.number, 0);
  EXPECT_EQ(sample.word, std::nullopt);
  EXPECT_TRUE(sample.list.empty());
}

TEST(Wire, KeepsExtremeNumbers) {
  const Sample sample{
      std::numeric_limits<std::int64_t>::min(), "", {std::numeric_limits<std::uint32_t>::max()}};
  const auto copy = wire::decode<Sample>(wire::encode(sample));
  EXPECT_EQ(copy.number, sample.number);
  EXPECT_EQ(copy.list, sample.list);
  EXPECT_EQ(wire::decode<Nanos>(wire::encode(std::numeric_limits<Nanos>::max())),
            std::numeric_limits<Nanos>::max());
  EXPECT_EQ(wire::decode<double>(wire::encode(-0.1)), -0.1);
}

TEST(Wire, RefusesAMessageThatIsCutOrTooLong) {
  using Nested = std::pair<std::vector<Sample>, Interval>;
  const std::string bytes = wire::encode(Nested{{Sample{}, Sample{}}, {5, 9}});
  EXPECT_EQ(wire::decode<Nested>(bytes).second, (Interval{5, 9}));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(wire::decode<Nested>(bytes.substr(0, size)), Error) << size;
  EXPECT_THROW(wire::decode<Nested>(bytes + '\0'), Error);
}

TEST(Wire, RefusesALengthBeyondTheMessage) {
  EXPECT_THROW(wire::decode<std::vector<Sample>>(wire::encode(std::uint64_t{1} << 60U)), Error);
}

TEST(Wire, BuildsAStageTableAgain) {
  const StageTable table(std::vector{StageEntry{"update", {"train"}, {}}});
  EXPECT_EQ(wire::decode<StageTable>(wire::encode(table)).stage_of("train"), "update");
}

TEST(AnyValue, GivesTheSameValueHereAndAfterTheWire) {
  const AnyValue here = AnyValue::of(Sample{-2, "ab", {300}});
  // A process may pass on a value whose type it does not know.
  AnyValue there = wire::decode<AnyValue>(wire::encode(wire::decode<AnyValue>(wire::encode(here))));
  EXPECT_EQ(here.copy<Sample>().word, "ab");
  EXPECT_EQ(there.copy<Sample>().number, -2);
  EXPECT_EQ(std::move(there).take<Sample>().list, std::vector<std::uint32_t>{300});
}

}  // namespace
}  // namespace rlinsight
