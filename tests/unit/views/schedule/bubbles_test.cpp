#include "views/schedule/bubbles.h"

#include <gmock/gmock.h>

namespace rlinsight::bubbles {
namespace {

using enum PipelineOpKind;

PipelineOp op(PipelineOpKind kind, Nanos start, Nanos end) { return {start, end, 0, 0, kind}; }

PipelineIteration iteration_of(Nanos time, bool trains = true) {
  return {.ranks = {{.total = time, .ops = {op(Forward, 0, 10), op(trains ? Backward : Forward, 10, 20)}}}};
}

TEST(Bubbles, SplitsIdleTimeByPhaseAndCountsAFusedPairOnce) {
  ScheduleRun run{.iterations = {{.ranks = {{.rank = 0, .total = 100, .ops = {op(Forward, 0, 90)}},
                                            {.rank = 1,
                                             .total = 80,
                                             .ops = {op(Forward, 5, 15), op(Forward, 20, 40),
                                                     op(Backward, 20, 40), op(Forward, 43, 50),
                                                     op(Backward, 60, 70), op(WeightGradient, 70, 80)}}}}}};
  measure_run(run);
  const PipelineRank& rank = run.iterations[0].ranks[1];
  EXPECT_EQ(rank.busy, 57);
  EXPECT_EQ(rank.forward, 37);
  EXPECT_EQ(rank.backward, 30);
  EXPECT_EQ(rank.bubble.warm_up, 10);
  EXPECT_EQ(rank.bubble.steady, 3);
  EXPECT_EQ(rank.bubble.cool_down, 30);
  EXPECT_DOUBLE_EQ(rank.bubble_pct, 43);
  EXPECT_EQ(run.steady.busiest_rank, 0U);

  ASSERT_TRUE(keep_ranks(run, {{{1, 1}}}));
  EXPECT_EQ(run.iterations[0].time, 100);
  EXPECT_DOUBLE_EQ(run.iterations[0].mean_bubble_pct, 43);
  EXPECT_FALSE(keep_ranks(run, {{{5, 9}}}));
}

TEST(Bubbles, EvaluationsAreNotTypical) {
  ScheduleRun run{.iterations = {iteration_of(300), iteration_of(101), iteration_of(100),
                                 iteration_of(20, false), iteration_of(21, false), iteration_of(22, false)}};
  measure_run(run);
  EXPECT_EQ(run.typical, 1U);
  EXPECT_TRUE(run.iterations[0].slow);
  EXPECT_FALSE(run.iterations[1].slow);
  EXPECT_TRUE(run.iterations[3].forward_only);
}

TEST(Bubbles, ComparesOnlyRunsOfTheSameWork) {
  Schedule schedule{.runs = {{.micro_batches = 8, .iterations = {iteration_of(150)}},
                             {.micro_batches = 4, .iterations = {iteration_of(50)}},
                             {.micro_batches = 8, .iterations = {iteration_of(100)}}}};
  std::ranges::for_each(schedule.runs, measure_run);
  compare_runs(schedule);
  EXPECT_EQ(schedule.fastest, 2U);
  EXPECT_EQ(schedule.runs[0].relative_time, 1.5);
  EXPECT_EQ(schedule.runs[1].relative_time, std::nullopt);
}

}  // namespace
}  // namespace rlinsight::bubbles
