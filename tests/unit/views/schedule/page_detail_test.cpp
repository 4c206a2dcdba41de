#include "views/schedule/outputs/page_detail.h"

#include <gmock/gmock.h>

#include <random>

#include "rlinsight/io/encoding.h"
#include "views/schedule/bubbles.h"

namespace rlinsight::schedule_page {
namespace {

using testing::Each;
using testing::ElementsAre;

// Forwards and backwards of random lengths, which compress badly. Each has a slot of `slot`.
PipelineIteration noisy_iteration(std::size_t ops, Nanos slot) {
  std::mt19937 random(ops);
  PipelineRank rank{.total = slot * static_cast<Nanos>(ops)};
  for (std::int32_t index = 0; std::cmp_less(index, ops); ++index) {
    const auto shift = [&] { return static_cast<Nanos>(random() % 100'000); };
    rank.ops.push_back({slot * index + shift(), slot * (index + 1) - shift(), index / 2, 0,
                        index % 2 == 0 ? PipelineOpKind::Forward : PipelineOpKind::Backward});
  }
  return {.ranks = {std::move(rank)}};
}

// An iteration for each of the slots, in milliseconds.
ScheduleRun noisy_run(std::size_t ops, const std::vector<Nanos>& slots) {
  ScheduleRun run{.name = "a", .stages = 1};
  for (const Nanos slot : slots) run.iterations.push_back(noisy_iteration(ops, slot * kMillisecond));
  measure_run(run);
  return run;
}

std::vector<Level> levels_of(const std::vector<IterationDetail>& details) {
  std::vector<Level> levels;
  levels.reserve(details.size());
  for (const IterationDetail& detail : details) levels.push_back(detail.level);
  return levels;
}

std::size_t page_bytes(const Detail& detail) {
  std::size_t bytes = 0;
  for (const std::vector<IterationDetail>& run : detail) {
    for (const IterationDetail& one : run)
      bytes += one.ops.empty() ? 0 : base64(zlib_compress(one.ops, 1)).size();
  }
  return bytes;
}

TEST(PageDetail, KeepsAllThatFitsAndSaysNothing) {
  const Schedule schedule{.runs = {noisy_run(10'000, {50, 10, 11})}};
  const std::size_t whole = page_bytes(detail_within(schedule, 100'000'000));
  const Detail detail = detail_within(schedule, whole + 1000);
  EXPECT_THAT(levels_of(detail[0]), Each(Level::Ops));
  EXPECT_TRUE(detail_notes(schedule, detail).empty());
}

TEST(PageDetail, KeepsTheTypicalAndTheSlowestOfEachRunAndFoldsTheRest) {
  const Schedule schedule{
      .runs = {noisy_run(10'000, {10, 12, 50, 11, 13}), noisy_run(10'000, {50, 11, 10, 12, 9})}};
  const std::size_t half = page_bytes(detail_within(schedule, 100'000'000)) / 2;
  const Detail detail = detail_within(schedule, half);
  using enum Level;
  EXPECT_THAT(levels_of(detail[0]), ElementsAre(Folded, Ops, Ops, Folded, Folded));
  EXPECT_THAT(levels_of(detail[1]), ElementsAre(Ops, Ops, Folded, Folded, Folded));
  const Diagnostics notes = detail_notes(schedule, detail);
  ASSERT_EQ(notes.size(), 2U);
  EXPECT_THAT(notes[0].message, testing::HasSubstr("folds the ops of 3 iterations in the run a."));
}

TEST(PageDetail, FoldsAnIterationThatIsTooLargeByItself) {
  const Schedule schedule{.runs = {noisy_run(100'000, {10})}};
  const Detail detail = detail_within(schedule, 50'000);
  EXPECT_EQ(detail[0][0].level, Level::Folded);
  EXPECT_THAT(page_bytes(detail), testing::AllOf(testing::Gt(10'000U), testing::Le(50'000U)));
}

TEST(PageDetail, IterationsOfAFewOpsAreWholeOrLeftOut) {
  const Schedule schedule{.runs = {noisy_run(4, std::vector<Nanos>(100, 10))}};
  EXPECT_THAT(levels_of(detail_within(schedule, 20'000)[0]),
              testing::AllOf(testing::Contains(Level::Ops), testing::Contains(Level::Totals),
                             testing::Not(testing::Contains(Level::Folded))));
}

TEST(PageDetail, StaysWithinAnyBudget) {
  const Schedule schedule{.runs = {noisy_run(500, std::vector<Nanos>(40, 10)), noisy_run(20'000, {10, 20})}};
  for (std::size_t budget = 100; budget < 1'000'000; budget *= 2)
    EXPECT_LE(page_bytes(detail_within(schedule, budget)), budget);
}

TEST(PageDetail, WithoutABudgetOnlyTheTypicalAndTheSlowestKeepTheirRanks) {
  const Schedule schedule{.runs = {noisy_run(10, {50, 10, 11})}};
  EXPECT_THAT(levels_of(detail_within(schedule, 0)[0]),
              ElementsAre(Level::Ranks, Level::Totals, Level::Ranks));
}

}  // namespace
}  // namespace rlinsight::schedule_page
