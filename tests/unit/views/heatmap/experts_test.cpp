#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>

#include "views/heatmap/build_heatmap.h"
#include "views/heatmap/layers.h"

namespace rlinsight::experts_test {
namespace {

using Lists = std::vector<std::vector<std::int64_t>>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// One character for each call. A capital is a load, E the even one; a small letter is a weight gradient with
// that load; ? is a damaged file.
GmmDump calls_like(std::string_view pattern, Backward backward) {
  GmmDump dump{.backward = backward};
  for (std::int64_t letter = 'A'; letter <= 'Z'; ++letter) dump.lists.push_back({{letter, 'E'}});
  for (const char call : pattern) {
    if (call == ' ') continue;
    dump.calls.push_back({.number = dump.calls.size(),
                          .type = GroupListType::Counts,
                          .weight_gradient = std::islower(call) != 0});
    if (call != '?') dump.calls.back().list = std::toupper(call) - 'A';
  }
  return dump;
}

struct Outcome {
  Heatmap heatmap;
  std::vector<std::string> codes;
  std::string messages;
};

Outcome analysed(std::vector<GmmDump> dumps, const LayerOptions& options = {}) {
  Diagnostics diagnostics;
  Outcome outcome{build_heatmap(std::move(dumps), {}, options, diagnostics).value()};
  for (const Diagnostic& one : diagnostics) {
    outcome.codes.push_back(one.code);
    outcome.messages += one.message;
  }
  return outcome;
}

std::string layers_of(std::string_view pattern, Backward backward, std::optional<std::size_t> per_layer = 3) {
  const experts::Layering layering = experts::form_layers(calls_like(pattern, backward), per_layer);
  std::string letters;
  for (const experts::Routing& routing : layering.routings)
    letters += routing.layer.lost ? '?' : static_cast<char>(routing.layer.loads[0]);
  return letters;
}

GmmDump dump_of(const Lists& layers, std::optional<GroupListType> type, ExpertBand band = {}) {
  GmmDump dump{std::move(band), Backward::Never};
  for (const auto& values : layers) {
    const auto number = static_cast<std::uint32_t>(dump.lists.size());
    dump.calls.insert(dump.calls.end(), 3, {.list = number, .type = type, .module_after = number});
    dump.modules.push_back({"layers.", number});
    dump.lists.push_back({values});
  }
  return dump;
}

GmmDump counts_at(std::int64_t step, std::int64_t rank, const Lists& layers) {
  return dump_of(layers, GroupListType::Counts, {.step = step, .role = "actor", .rank = rank});
}

Lists loads_of(const ExpertBand& band) {
  Lists loads;
  for (const ExpertLayer& layer : band.layers) loads.push_back(layer.loads);
  return loads;
}

TEST(ExpertLayers, KeepsEveryLayerOfAForwardPass) {
  EXPECT_EQ(layers_of("AAA BBB AAA AAA EEEEEE", Backward::Never), "ABAAEE");
  EXPECT_EQ(layers_of("AAA BBB AAA", Backward::Unknown), "ABA");
  EXPECT_EQ(layers_of("AAA BBB AAA CCC", Backward::Expected), "ABAC");
}

TEST(ExpertLayers, LeavesOutBackwardAndRecomputeCalls) {
  for (const Backward backward : {Backward::Expected, Backward::Unknown}) {
    EXPECT_EQ(layers_of("AAA BBB CCC CCCCCC BBBBBB AAAAAA", backward), "ABC");
    EXPECT_EQ(layers_of("AAA BBB BBB BbBbBb AAA AaAaAa", backward), "AB");
    EXPECT_EQ(layers_of("AA BB BB AA CC GG GG CC", backward, 2), "ABCG");
    EXPECT_EQ(layers_of("AAA BBB CCC CCCCCC BB", backward), "ABC");
  }
  EXPECT_EQ(layers_of("AAA AAAAAA", Backward::Expected), "A");
  // Micro-batches that overlap, as in a pipeline.
  EXPECT_EQ(layers_of("AA BB CC GG BB AA HH II GG CC II HH", Backward::Expected, 2), "ABCGHI");
}

TEST(ExpertLayers, KeepsEvenLayersOfATrainingStage) {
  const auto training = [](std::string_view pattern) { return layers_of(pattern, Backward::Expected); };
  EXPECT_EQ(training("AAA EEEEEE BBB BBBBBB EEEEEEEEEEEE AAAAAA"), "AEEB");
  EXPECT_EQ(training("AAA EEEEEE EEEEEEEEEEEE AAAAAA"), "AEE");
  EXPECT_EQ(training("EEE AAA AAAAAA EEEEEE EEE BBB BBBBBB EEEEEE"), "EAEB");
  EXPECT_EQ(training("EEE EEE EeEeEe EeEeEe"), "EE");
  EXPECT_THAT(analysed({calls_like("EEE EEE EeEeEe EeEeEe", Backward::Expected)}).codes, IsEmpty());
  EXPECT_EQ(training("EEE EEE EEE"), "EEE");
  EXPECT_THAT(analysed({calls_like("EEE EEE EEE", Backward::Expected)}).codes,
              ElementsAre("backward_unknown"));
}

TEST(ExpertLayers, KeepsEqualLayersWhenWeightGradientsAreMarked) {
  EXPECT_EQ(layers_of("AAA AAA AAA AaAaAa AaAaAa AaAaAa", Backward::Expected), "AAA");
  EXPECT_EQ(layers_of("AAA BBB BbBbBb AaAaAa AAA BBB BbBbBb AaAaAa", Backward::Expected), "ABAB");
  EXPECT_THAT(analysed({calls_like("AAA AAA AAA", Backward::Never)}).codes, ElementsAre("layers_unknown"));
}

TEST(ExpertLayers, SplitsEvenRunsAsTheOtherLayersAre) {
  EXPECT_EQ(layers_of("AA EEEEEE BB", Backward::Never), "AEEEB");
}

TEST(ExpertLayers, WarnsWhenOneFallingListDecidesTheType) {
  const Lists layers{{1, 2, 3, 4, 5, 6, 7, 80}, {2, 3, 4, 5, 6, 7, 8, 80}, {5, 1, 3, 1, 1, 1, 1, 1}};
  EXPECT_THAT(analysed({dump_of(layers, std::nullopt)}).codes, ElementsAre("group_list_type_doubtful"));
}

TEST(ExpertLayers, LostCallsDoNotShiftLaterLayers) {
  EXPECT_EQ(layers_of("A?A ??B CC? ?GG", Backward::Never), "ABCG");
  EXPECT_EQ(layers_of("AAA ??? ?CC GGG", Backward::Never), "A?CG");
  EXPECT_EQ(layers_of("EE? ??? EEE", Backward::Never), "EEE");
  const std::string whole = "AAABBBCCCCCCCCCBBBBBBAAAAAA";
  for (std::size_t at = 0; at < whole.size(); ++at)
    EXPECT_EQ(layers_of(std::string(whole).replace(at, 1, "?"), Backward::Expected), "ABC") << at;
}

TEST(ExpertLayers, TakesTheNumberOfCallsThatTheDataHasUnlessAnotherIsGiven) {
  EXPECT_EQ(layers_of("AAAA BBBB", Backward::Never, std::nullopt), "AB");
  EXPECT_EQ(layers_of("AA BBBB CC", Backward::Never, std::nullopt), "ABBC");
  EXPECT_THAT(analysed({calls_like("AAAA BBBB", Backward::Never)}, {.gmm_per_layer = 2}).messages,
              HasSubstr("gmm_per_layer=4"));
  EXPECT_THAT(analysed({calls_like("AAA BBB BBBBBB AAAAAA", Backward::Expected)}).codes, IsEmpty());
}

TEST(GroupLists, InfersTheTypeFromAllValues) {
  const auto inferred = [](const Lists& lists) {
    return loads_of(analysed({dump_of(lists, std::nullopt)}).heatmap.bands[0]);
  };
  EXPECT_EQ(inferred({{1, 2, 3}, {5, 1, 0}}), (Lists{{1, 2, 3}, {5, 1, 0}}));
  EXPECT_EQ(inferred({{1, 4, 9}, {2, 2, 9}}), (Lists{{1, 3, 5}, {2, 0, 7}}));
  EXPECT_EQ(inferred({{1, 2, 6}, {2, 3, 4}}), (Lists{{1, 2, 6}, {2, 3, 4}}));
  EXPECT_EQ(inferred({{4, 4, 4}}), (Lists{{4, 4, 4}}));
  EXPECT_THAT(analysed({dump_of({{1, 4, 9}}, std::nullopt)}).codes, ElementsAre("group_list_type_doubtful"));
}

TEST(GroupLists, TheInputsRowsAndOtherRolesSettleADoubt) {
  GmmDump with_rows = dump_of({{1, 4, 9}}, std::nullopt);
  with_rows.calls[0].rows = 14;
  const GmmDump other = dump_of({{9, 4, 1}}, std::nullopt, {.role = "other"});
  for (const Outcome& outcome :
       {analysed({with_rows}), analysed({dump_of({{1, 4, 9}}, std::nullopt), other})}) {
    EXPECT_EQ(loads_of(outcome.heatmap.bands[0]), (Lists{{1, 4, 9}}));
    EXPECT_THAT(outcome.codes, IsEmpty());
  }
}

TEST(GroupLists, PairsMayBeSparseAndUnordered) {
  EXPECT_EQ(
      loads_of(analysed({dump_of({{3, 7, 0, 2}, {1, 9, 0, 0}}, GroupListType::Pairs)}).heatmap.bands[0]),
      (Lists{{2, 0, 0, 7}, {0, 9, 0, 0}}));
}

TEST(ExpertFigures, MatchAHandCalculation) {
  const Heatmap heatmap = analysed({counts_at(1, 0, {{6, 2, 0, 0}}), counts_at(1, 1, {{6, 6, 12, 0}}),
                                    counts_at(4, 0, {{2, 4, 2, 0}})})
                              .heatmap;
  EXPECT_DOUBLE_EQ(heatmap.max_vio, 2);
  EXPECT_EQ(loads_of(heatmap.groups[0].sum), (Lists{{12, 8, 12, 0}}));
  EXPECT_DOUBLE_EQ(heatmap.groups[0].sum.max_vio, 0.5);
  EXPECT_DOUBLE_EQ(heatmap.rank_imbalance, 0.5);
  EXPECT_EQ(heatmap.groups[0].busiest_rank, 1);
  EXPECT_DOUBLE_EQ(heatmap.hottest[0].ratio, 1.4);
  EXPECT_EQ(heatmap.dead_experts, 1U);
  EXPECT_EQ(heatmap.dead[0].expert, 3U);
  ASSERT_EQ(heatmap.drift.size(), 1U);
  EXPECT_DOUBLE_EQ(heatmap.drift[0].mean, 0.25);
  EXPECT_THAT(find_expert_imbalance(heatmap, StageTable()), IsEmpty()) << "so few tokens prove nothing";
}

TEST(ExpertFigures, RanksWithTheirOwnExpertsAreNotMixed) {
  const Outcome outcome =
      analysed({counts_at(1, 0, {{100, 0}, {200, 200}}), counts_at(1, 1, {{900, 1000}, {800, 800}})});
  EXPECT_THAT(outcome.codes, ElementsAre("local_experts"));
  EXPECT_EQ(outcome.heatmap.hottest[0].rank, 1);
  EXPECT_DOUBLE_EQ(outcome.heatmap.hottest[0].ratio, 2);
  EXPECT_EQ(outcome.heatmap.dead.at(0).rank, 0);
  const ExpertImbalance busy = find_expert_imbalance(outcome.heatmap, StageTable()).back();
  EXPECT_EQ(busy.rank, 1);
  EXPECT_THAT(busy.message, HasSubstr("75% more tokens"));
  const HeatmapRow row = busy.busy_rank.value_or(HeatmapRow{.layer = 9});
  EXPECT_EQ(row.band, 1U);
  EXPECT_EQ(row.layer, 0U) << "900 tokens above the mean rank, against 600 in layer 1";
}

TEST(ExpertFigures, TheFindingStartsAtTwiceTheMean) {
  const auto findings = [](const Lists& layers) {
    return find_expert_imbalance(analysed({counts_at(1, 0, layers)}).heatmap, StageTable()).size();
  };
  EXPECT_EQ(findings({{1999, 501, 500}}), 0U);
  EXPECT_EQ(findings({{2000, 500, 500}, {500, 2500, 0}}), 1U);
}

}  // namespace
}  // namespace rlinsight::experts_test
