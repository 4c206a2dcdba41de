#include <gtest/gtest.h>

#include "support/decoded_png.h"
#include "support/rules.h"
#include "views/log/outputs/outputs.h"
#include "views/log/png/panel.h"

namespace rlinsight::log_view::png_test {
namespace {

// Each step is `gen` and then 50 s of update_actor.
RunAnalysis run_generating(const Column& gen, std::string name = "run") {
  RunAnalysis own{.run = {.name = std::move(name)}};
  for (std::int64_t step = 1; step <= std::ssize(gen); ++step) own.run.steps.push_back(step);
  own.run.timers = {
      {.name = "gen", .stage = "rollout_generate", .color = 0, .seconds = gen},
      {.name = "update_actor", .stage = "actor_update", .color = 3, .seconds = Column(gen.size(), 50)}};
  return own;
}

Image picture_of(std::vector<RunAnalysis> runs) {
  return decoded_png(log_png({.title = "runs", .runs = std::move(runs)}, {}, {800, 1}));
}

// The length of each stretch of a stage's colour down a column of pixels.
std::vector<int> heights_at(const Image& image, int x, std::uint32_t slot) {
  std::vector<int> heights;
  for (int y = 1; y < image.height(); ++y) {
    if (image.at(x, y) != stage_color(slot)) continue;
    if (image.at(x, y - 1) != stage_color(slot)) heights.push_back(0);
    ++heights.back();
  }
  return heights;
}

constexpr int kMiddleOfPlot = 428;

TEST(LogPicture, CeilingsFollowTheSharedTable) {
  for (const auto& row : rule_cases("log_ceilings")) {
    const auto means = row.at("means").get<Column>();
    const Column works = row.value("works", means);
    const Column mosts = row.value("mosts", means);
    std::vector<Bar> bars(means.size());
    for (std::size_t i = 0; i < bars.size(); ++i)
      bars[i] = {.mean = means[i], .work = works[i], .most = mosts[i]};
    EXPECT_DOUBLE_EQ(ceiling_of(bars), row.at("ceiling").get<double>()) << row.dump();
  }
}

TEST(LogPicture, FoldedBarsHoldEveryStepOnce) {
  Column gen(1001, 10);
  gen[500] = 5000;
  gen[7] = kNotLogged;
  const std::vector<Bar> bars = bars_of(run_generating(gen).run, 100);
  EXPECT_LE(bars.size(), 100U);
  double total = 0;
  for (const Bar& bar : bars) total += bar.mean * static_cast<double>(bar.count);
  EXPECT_NEAR(total, 999 * 10 + 5000 + 1001 * 50, 1e-6);
  EXPECT_EQ(std::ranges::max(bars, {}, &Bar::most).most, 5050);
}

TEST(LogPicture, AGiantStepDoesNotFlattenTheOthers) {
  const Image image = picture_of({run_generating({100, 100, 100, 100, 21600})});
  const int gen = heights_at(image, kMiddleOfPlot, 0).at(0);
  EXPECT_GT(gen, 150);
  EXPECT_NEAR(heights_at(image, kMiddleOfPlot, 3).at(0), gen / 2.0, 1.5);
}

TEST(LogPicture, RunsShareAScaleAndOnlyEightAreDrawn) {
  std::vector<RunAnalysis> runs(20, run_generating({50}));
  runs[1] = run_generating({100});
  const std::vector<int> heights = heights_at(picture_of(runs), kMiddleOfPlot, 0);
  ASSERT_EQ(heights.size(), 8U);
  EXPECT_NEAR(heights[1], 2 * heights[0], 2);
}

TEST(LogPicture, ARunWithoutStepsIsOnlyText) {
  EXPECT_LT(picture_of({RunAnalysis{}}).height(), 150);
  EXPECT_EQ(heights_at(picture_of({RunAnalysis{}, run_generating({50})}), kMiddleOfPlot, 0).size(), 1U);
}

TEST(LogStyle, AStageHasOneColourInAllRunsAndNoOtherHasIt) {
  Result result{.runs = {run_generating({1}), run_generating({1})}};
  result.runs[0].run.timers[1] = {.name = "reward", .stage = "reward", .color = 3};
  result.runs[1].run.timers.push_back({.name = "wait_prev_gen", .stage = "rollout_generate"});
  const auto colors = timer_colors(result);
  EXPECT_EQ(colors[0][0], colors[1][0]);
  EXPECT_EQ(colors[1][1], stage_color(3));
  EXPECT_NE(colors[0][1], stage_color(3));
  EXPECT_NE(colors[1][2], colors[1][0]);
}

TEST(LogStyle, NeighbouringProfiledStepsAreOneFlagInTheirOwnRun) {
  const StepLink link{.profiled_run = "run", .profiled_steps = {2, 3, 5, 99}};
  const std::vector<Flag> flags = flags_of(run_generating(Column(6, 1)), link);
  ASSERT_EQ(flags.size(), 2U);
  EXPECT_EQ(flags[0].first, 1U);
  EXPECT_EQ(flags[0].last, 2U);
  EXPECT_TRUE(flags_of(run_generating(Column(6, 1), "other"), link).empty());
}

}  // namespace
}  // namespace rlinsight::log_view::png_test
