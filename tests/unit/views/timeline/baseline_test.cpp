#include "views/timeline/baseline/baseline.h"

#include <gmock/gmock.h>

#include "rlinsight/base/error.h"
#include "simulated_job.h"

namespace rlinsight::testing {
TEST(Baseline, ComparesPerStepAndNeedsBothLimitsPassed) {
  const RunFigures baseline = figures_of(diagnosed(SimulatedJob{.steps = 5, .collective = 0}.captures()));
  const auto compared = [&](RegressionLimits limits) {
    std::pair<TimelineResult, Report> run{
        diagnosed(SimulatedJob{.steps = 2, .collective = 0, .device_factor = [](int, int) { return 1.25; }}
                      .captures()),
        {}};
    compare_with_baseline(run.first, baseline, "old", limits, run.second);
    return run;
  };
  const auto [failed, report] = compared({24});
  ASSERT_THAT(verdicts(failed), ::testing::ElementsAre("regression actor_update -1"));
  EXPECT_EQ(failed.diagnosis.findings[0].cost, 2 * 500 * kMillisecond);
  EXPECT_FALSE(report.gates.at(0).passed);
  EXPECT_EQ(failed.comparison->kernels.at(0).name, "gemm");
  EXPECT_EQ(failed.comparison->kernels.at(0).delta, 500 * kMillisecond);
  EXPECT_TRUE(compared({25}).second.gates.at(0).passed);
  EXPECT_TRUE(compared({24, 500 * kMillisecond}).second.gates.at(0).passed);
  EXPECT_TRUE(compared({}).second.gates.empty());
}

TEST(Baseline, AClockOffsetIsNoRegression) {
  TimelineResult result =
      diagnosed(SimulatedJob{.clock_offset = [](int rank) { return rank == 7 ? kSecond : 0; }}.captures());
  Report report;
  compare_with_baseline(result, figures_of(diagnosed(SimulatedJob{}.captures())), "old", {1}, report);
  EXPECT_TRUE(report.gates.at(0).passed);
}

TEST(Baseline, StoredNamesGoThroughTheStageTable) {
  const RunFigures run = figures_of_summary(R"({"format": 1, "complete": true, "timeline": {
      "stages": {"update_actor": {"wall_ms": 34, "steps": 2, "stagger_ms": 4, "kernels_omitted": 0}},
      "steps": [{"wall_ms": 50}, {"wall_ms": 70}], "spans": [], "kernels": []}})",
                                            verl_stages());
  EXPECT_EQ(run.stages.at("actor_update").per_step, 15 * kMillisecond);
  EXPECT_EQ(run.step, 60 * kMillisecond);
  for (
      const char* bad :
      {"", "[]", "{}", R"({"format": 2})", R"({"format": 1})",
       R"({"format": 1, "complete": true, "timeline": {"stages": {}, "steps": [{"wall_ms": "x"}], "kernels": []}})",
       R"({"format": 1, "complete": true, "timeline": {"stages": {"a": {"wall_ms": 1}}, "steps": [], "kernels": []}})"}) {
    EXPECT_THROW(figures_of_summary(bad, verl_stages()), Error) << bad;
  }
}

}  // namespace rlinsight::testing
