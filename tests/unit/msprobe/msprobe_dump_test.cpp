#include <gmock/gmock.h>

#include "rlinsight/msprobe/dump_json.h"
#include "rlinsight/msprobe/dump_layout.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(DumpLayout, ReadsStepRoleAndRankInEveryLayout) {
  const StageTable stages(std::vector{StageEntry{"actor_update", {"update_actor"}, {}}});
  constexpr auto kNone = std::nullopt;
  const std::vector<std::pair<std::string, msprobe::DumpPlace>> cases{
      {"/d/step_7/actor_update/step0/rank3", {7, "actor_update", 3, 0}},
      {"/d/step_unknown/mine/step0/rank3", {kNone, "mine", 3, 0}},
      {"/d/step_7/mine/rank3", {7, "mine", 3, kNone}},
      {"/d/step_7/mine/rank_5/step2/rank0", {7, "mine", 5, 2}},
      {"/d/step_7/mine/step0/proc4242", {7, "mine", kNone, 0}},
      {"/d/update_actor/step0/rank1", {0, "update_actor", 1, 0}},
      {"/step_9/experiments/dump/step4/rank", {4, "", kNone, 4}},
      {"/d/ranking", {}},
  };
  for (const auto& [folder, place] : cases)
    EXPECT_EQ(msprobe::place_of_dump(folder, stages), place) << folder;
  EXPECT_EQ(msprobe::dump_folder_of("/d/rank0/dump_tensor_data/a.pt"), "/d/rank0");
}

struct Streamed {
  std::vector<std::string> keys;
  std::vector<std::string> codes;
};

Streamed stream_dump(const std::string& text, std::size_t window = 16) {
  testing::TempFolder folder;
  Streamed streamed;
  const auto keep = [&](std::string_view key, std::string_view) { streamed.keys.emplace_back(key); };
  for (const Diagnostic& one :
       msprobe::read_dump_json(folder.write("dump.json", text), "", keep, window).diagnostics)
    streamed.codes.push_back(one.code);
  return streamed;
}

std::string three_ops(const std::string& middle = R"({"output": [{"Max": NaN, "Min": -Infinity}]})") {
  return R"({"task": "statistics", "data": {"T.a.0.forward": {"output": []}, "T.b.0.forward": )" + middle +
         R"(, "T.a.0.backward": {"input": [null]}}})";
}

TEST(DumpJson, TakesBareNanAsNoFaultWhereverTheWindowEnds) {
  for (std::size_t window = 4; window < 64; ++window) {
    const Streamed streamed = stream_dump(three_ops(), window);
    EXPECT_THAT(streamed.keys, ElementsAre("T.a.0.forward", "T.b.0.forward", "T.a.0.backward"));
    EXPECT_THAT(streamed.codes, IsEmpty());
  }
}

TEST(DumpJson, KeepsEveryWholeOpBeforeACut) {
  const std::string text = three_ops();
  const std::vector<std::size_t> ends{text.find(", \"T.b"), text.find(", \"T.a.0.back"), text.size() - 2};
  for (std::size_t length = 1; length < text.size() - 1; ++length) {
    const Streamed streamed = stream_dump(text.substr(0, length));
    EXPECT_EQ(std::ssize(streamed.keys), std::ranges::upper_bound(ends, length) - ends.begin()) << length;
    EXPECT_THAT(streamed.codes, ElementsAre("cut_file")) << length;
  }
}

TEST(DumpJson, GoesOnAfterADamagedOp) {
  for (const std::string& damaged :
       {std::string(R"({"output": [{]})"), std::string(20, '\0'), std::string(300, '[')}) {
    const Streamed streamed = stream_dump(three_ops(damaged));
    EXPECT_THAT(streamed.keys, ElementsAre("T.a.0.forward", "T.a.0.backward"));
    EXPECT_THAT(streamed.codes, ElementsAre("bad_record"));
  }
  EXPECT_THAT(stream_dump(three_ops("{}}")).keys, ::testing::SizeIs(3));
}

TEST(DumpJson, NamesFilesThatAreNoDumps) {
  EXPECT_THAT(stream_dump(" \n").codes, ElementsAre("empty_file"));
  EXPECT_THAT(stream_dump(R"({"traceEvents": []})").codes, ElementsAre("foreign_file"));
  EXPECT_THAT(stream_dump("<html></html>").codes, ElementsAre("foreign_file"));
}

}  // namespace
}  // namespace rlinsight
