#include <gmock/gmock.h>

#include "planted.h"

namespace rlinsight::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::int64_t> steps_of(const Timeline& timeline) {
  std::vector<std::int64_t> steps;
  steps.reserve(timeline.spans.size());
  for (const Span& span : timeline.spans) steps.push_back(span.step.value_or(-1));
  return steps;
}

// One rank runs the stages one after another.
std::vector<std::int64_t> steps_of_sequence(const std::vector<std::string>& roles) {
  PlantedCapture capture({.rank = 0});
  Nanos at = 0;
  for (const std::string& role : roles) {
    capture.range(role, at, at + 10, true);
    at += 10;
  }
  return steps_of(timeline_of({capture}));
}

PlantedCapture rollout_between(Nanos start, Nanos end) {
  return PlantedCapture({.rank = 0, .replica = 0}, "agent_loop_rollout_replica_0")
      .op(WorkKind::Compute, start, end);
}

}  // namespace

TEST(Steps, WithoutLabelsAStepBeginsWhereTheSequenceRestarts) {
  EXPECT_THAT(steps_of_sequence({"a", "b", "c", "a", "b", "c"}), ElementsAre(1, 1, 1, 2, 2, 2));
  EXPECT_THAT(steps_of_sequence({"init", "a", "b", "b", "a", "b", "b"}), ElementsAre(1, 1, 1, 1, 2, 2, 2));
  EXPECT_THAT(steps_of_sequence({"a", "b", "c", "b", "a", "b", "c", "b"}),
              ElementsAre(1, 1, 1, 1, 2, 2, 2, 2));
  EXPECT_THAT(steps_of_sequence({"a", "a", "a"}), ElementsAre(1, 2, 3));
}

TEST(Steps, UnlabelledSpansJoinTheLabelsThatComeNext) {
  const Timeline timeline = timeline_of(
      {rollout_between(10, 40), PlantedCapture({.rank = 0, .step = 7}).range("update_actor", 50, 60),
       rollout_between(70, 80), PlantedCapture({.rank = 0, .step = 9}).range("update_actor", 80, 90),
       rollout_between(100, 110)});
  EXPECT_THAT(steps_of(timeline), ElementsAre(7, 7, 9, 9, 10));
  EXPECT_EQ(timeline.steps.at(0).time.length(), 50);
  EXPECT_EQ(timeline.steps.at(0).unattributed, 10);
}

TEST(Steps, ADriversRangesNumberTheStepsEvenWhenItIsFilteredOut) {
  const std::vector captures{PlantedCapture().range("step", 0, 100, true).range("step", 100, 200, true),
                             PlantedCapture({.rank = 0})
                                 .range("update_actor", 10, 20)
                                 .range("update_actor", 30, 40)
                                 .range("update_actor", 99, 150)};
  const Timeline timeline = timeline_of(captures);
  EXPECT_THAT(steps_of(timeline), ElementsAre(1, 1, 1, 2, 2));
  EXPECT_EQ(timeline.stages.size(), 1U);
  EXPECT_EQ(timeline.workers.at(0).label, "driver");
  EXPECT_THAT(steps_of(timeline_of(captures, {.ranks = {{{0, 0}}}})), ElementsAre(1, 1, 2));
}

TEST(Timeline, StagesUniteTheirSpellingsAndRanks) {
  const Timeline timeline =
      timeline_of({PlantedCapture({.rank = 10}).range("update_actor", 0, 30),
                   PlantedCapture({.rank = 2}).range("actor_update", 20, 40), rollout_between(50, 60)});
  EXPECT_EQ(timeline.stages.at(0).name, "actor_update");
  EXPECT_EQ(timeline.stages.at(0).wall, 40);
  EXPECT_EQ(timeline.stages.at(0).p50, 25);
  std::vector<std::string> labels;
  labels.reserve(timeline.workers.size());
  for (const Worker& worker : timeline.workers) labels.push_back(worker.label);
  EXPECT_THAT(labels, ElementsAre("replica 0 rank 0", "rank 2", "rank 10"));
}

TEST(Timeline, ACaptureThatLostItsBaseBorrowsOneAndSaysSo) {
  constexpr Nanos kLate = 4'000'000 * kSecond;
  std::vector captures{PlantedCapture({.rank = 0}).op(WorkKind::Compute, kLate, kLate + 10),
                       PlantedCapture({.rank = 1}).op(WorkKind::Compute, kLate + 5, kLate + 20)};
  captures[0].trace().base = 1'767'189'312 * kSecond;
  captures[1].trace().clock = Clock::Unanchored;
  Diagnostics diagnostics;
  EXPECT_EQ(timeline_of(captures, {}, &diagnostics).time.length(), 20);
  EXPECT_EQ(diagnostics.at(0).code, "clock_guessed");
}

}  // namespace rlinsight::testing
