#include <gtest/gtest.h>

#include <limits>

#include "rlinsight/base/error.h"
#include "rlinsight/cluster/wire_forms.h"
#include "rlinsight/model/digest.h"
#include "rlinsight/model/memory.h"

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
  MemoryCapture capture;
  capture.allocations = {{kBeforeCapture, kNeverFreed, -1, std::numeric_limits<std::uint32_t>::max(), 0}};
  capture.spans = {{.held_after = 5}};
  const auto copy = wire::decode<MemoryCapture>(wire::encode(capture));
  EXPECT_EQ(copy.allocations.at(0).start, kBeforeCapture);
  EXPECT_EQ(copy.allocations.at(0).end, kNeverFreed);
  EXPECT_EQ(copy.allocations.at(0).op, std::numeric_limits<std::uint32_t>::max());
  EXPECT_EQ(copy.spans.at(0).held_after, 5);
  EXPECT_EQ(wire::decode<double>(wire::encode(-0.1)), -0.1);
}

TEST(Wire, RefusesADigestThatIsCutOrTooLong) {
  Digest digest{.capture = {.file = "a.json"}, .spans = {{.role = "ref", .time = {5, 9}}}, .names = {"gemm"}};
  const std::string bytes = wire::encode(digest);
  EXPECT_EQ(wire::decode<Digest>(bytes).spans.at(0).time, (Interval{5, 9}));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(wire::decode<Digest>(bytes.substr(0, size)), Error) << size;
  EXPECT_THROW(wire::decode<Digest>(bytes + '\0'), Error);
}

TEST(Wire, RefusesALengthBeyondTheMessage) {
  EXPECT_THROW(wire::decode<std::vector<Span>>(wire::encode(std::uint64_t{1} << 60U)), Error);
}

TEST(Wire, BuildsIndexesAgain) {
  StackProfile profile;
  const std::uint32_t outer =
      profile.tree.child(FlameNode::kNoParent, profile.tree.function({"fit", "a.py"}));
  profile.tree.child(outer, profile.tree.function({"step", ""}));
  auto copy = wire::decode<StackProfile>(wire::encode(profile));
  EXPECT_EQ(copy.tree.function({"step", ""}), 1U);
  EXPECT_EQ(copy.tree.child(0, 1), 1U);
  EXPECT_EQ(copy.tree.name_of(0).file, "a.py");

  const StageTable table(std::vector{StageEntry{"update", {"train"}, {}}});
  EXPECT_EQ(wire::decode<StageTable>(wire::encode(table)).stage_of("train"), "update");
}

TEST(Wire, FunctionsWhoseNamesEndInANumberStayApart) {
  StackTree tree;
  for (const char* name : {"nn.Module: Block_1_0", "nn.Module: Block_2_0", "step"}) tree.function({name});
  const auto copy = wire::decode<StackTree>(wire::encode(tree));
  ASSERT_EQ(copy.function_count(), 3U);
  EXPECT_EQ(copy.name_of(1).name, "nn.Module: Block_2");
}

}  // namespace
}  // namespace rlinsight
