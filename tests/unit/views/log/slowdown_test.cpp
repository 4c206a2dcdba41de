#include <gmock/gmock.h>

#include "planted_run.h"

namespace rlinsight::log_view {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

constexpr std::uint32_t kSeeds = 20;

auto slower(std::string_view timer, int from, double factor) {
  return [=](std::string_view name, int step) {
    return (timer.empty() || name == timer) && step >= from ? factor : 1.0;
  };
}

auto longer(int from, double factor) {
  return [=](int step) { return step >= from ? factor : 1.0; };
}

// "slower old_log_prob 37" or "more_tokens 57".
std::vector<std::string> gist(const RunAnalysis& analysis) {
  std::vector<std::string> all;
  all.reserve(analysis.findings.size());
  for (const Finding& one : analysis.findings)
    all.push_back(one.cause + (one.cause == "slower" ? " " + one.timer : "") + " " +
                  std::to_string(one.step.value_or(-1)));
  return all;
}

double cost_of(const RunAnalysis& analysis) {
  return static_cast<double>(analysis.findings.at(0).cost.value_or(0)) / kSecond;
}

TEST(Slowdown, NoneInAThousandSteadyRuns) {
  for (std::uint32_t seed = 0; seed < 1000; ++seed) {
    const double noise = 0.01 + 0.02 * (seed % 7);
    const Plant plant{.seed = seed,
                      .steps = 12 + static_cast<int>(seed * 37 % 300),
                      .noise = noise,
                      .token_noise = 1.5 * noise,
                      .memory = 0.2 * (seed % 3),
                      .stalls = 0.01 * (seed % 4)};
    EXPECT_THAT(gist(analysed(plant)), IsEmpty()) << seed;
  }
}

TEST(Slowdown, AStageThatIsSlowerPerToken) {
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    const RunAnalysis analysis = analysed({.seed = seed, .pace = slower("old_log_prob", 37, 1.6)});
    ASSERT_THAT(gist(analysis), ElementsAre("slower old_log_prob 37")) << seed;
    EXPECT_NEAR(cost_of(analysis), 64 * 8 * 0.6, 20);
  }
}

TEST(Slowdown, LongerResponsesMakeOneFinding) {
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    const RunAnalysis analysis = analysed({.seed = seed, .fixed_share = 0.5, .length = longer(57, 2.2)});
    ASSERT_THAT(gist(analysis), ElementsAre("more_tokens 57")) << seed;
    // gen has 2.2 times the tokens, and the others twice as many. Half of each timer follows them.
    EXPECT_NEAR(cost_of(analysis), 44 * (30 * 0.6 + 42 * 0.5), 120);
  }
}

TEST(Slowdown, TwoCausesAreToldApart) {
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    EXPECT_THAT(
        gist(analysed({.seed = seed, .length = longer(30, 1.7), .pace = slower("update_actor", 70, 1.4)})),
        UnorderedElementsAre("more_tokens 30", "slower update_actor 70"));
    EXPECT_THAT(
        gist(analysed({.seed = seed, .length = longer(50, 1.5), .pace = slower("update_actor", 50, 2)})),
        UnorderedElementsAre("more_tokens 50", "slower update_actor 50"));
  }
}

TEST(Slowdown, StagesThatSlowTogetherMakeOneFinding) {
  const RunAnalysis analysis = analysed({.pace = slower("", 50, 1.3)});
  ASSERT_THAT(gist(analysis), ElementsAre("slower gen 50"));
  EXPECT_NEAR(cost_of(analysis), 51 * 72 * 0.3, 60);
}

TEST(Slowdown, ADriftStartsEarlyAndStairsAtTheirFirst) {
  const RunAnalysis drift = analysed(
      {.pace = [](std::string_view name, int step) { return name == "gen" ? 1 + 0.006 * step : 1; }});
  EXPECT_THAT(drift.findings.at(0).message, HasSubstr("and the last"));
  EXPECT_LT(drift.findings.at(0).step, 15);
  EXPECT_THAT(gist(analysed({.length = [](int step) { return 1 + 0.5 * std::floor(step / 30.0); }})),
              ElementsAre("more_tokens 30"));
}

TEST(Slowdown, WhatRecoversIsNoneAndHidesNone) {
  const auto spell = [](int again) {
    return [=](std::string_view name, int step) {
      return name == "gen" && ((step >= 20 && step < 32) || step >= again) ? 1.6 : 1;
    };
  };
  const RunAnalysis recovered = analysed({.pace = spell(999)});
  EXPECT_THAT(gist(recovered), IsEmpty());
  EXPECT_THAT(std::ranges::find(recovered.answers, "trend", &Answer::topic)->message,
              HasSubstr("In steps 20 to 31, gen was slower"));
  EXPECT_THAT(gist(analysed({.pace = spell(70)})), ElementsAre("slower gen 70"));
}

TEST(Slowdown, ARiseInTheLastStepsIsNotDenied) {
  const RunAnalysis analysis = analysed({.length = longer(98, 2)});
  EXPECT_THAT(gist(analysis), IsEmpty());
  EXPECT_THAT(std::ranges::find(analysis.answers, "trend", &Answer::topic)->message,
              HasSubstr("Perhaps. The last 3 steps"));
}

TEST(Slowdown, StepsWithMoreTokensAreNoSlowSpell) {
  const RunAnalysis analysis =
      analysed({.fixed_share = 0.6, .length = [](int step) { return step > 20 && step < 80 ? 3 : 1; }});
  EXPECT_EQ(std::ranges::count(analysis.marks, Mark::Kind::SlowSpell, &Mark::kind), 0);
}

TEST(Slowdown, ShorterResponsesAreNoneThoughEachTokenCostsMore) {
  EXPECT_THAT(gist(analysed({.fixed_share = 0.6, .length = longer(50, 0.4)})), IsEmpty());
}

TEST(TokenFit, FindsTheFixedTimeAndTheTimePerToken) {
  const RunAnalysis analysis = analysed({.noise = 0.01, .token_noise = 0.3, .fixed_share = 0.4});
  const TokenFit& fit = analysis.fits.at(0);
  EXPECT_EQ(analysis.run.timers[fit.timer].name, "gen");
  EXPECT_NEAR(fit.fixed, 12, 0.5);
  EXPECT_NEAR(fit.per_token, 18.0 / (1024 * 500), 1e-6);
}

}  // namespace
}  // namespace rlinsight::log_view
