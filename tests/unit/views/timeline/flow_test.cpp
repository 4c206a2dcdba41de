#include <gmock/gmock.h>

#include "planted.h"
#include "rlinsight/cluster/wire.h"
#include "simulated_trace.h"

namespace rlinsight::testing {
namespace {

replay::Flow flow_of_rank(int repeats) {
  sim::Job job{.layout = {2, 1, 2}, .stages = {{"update_actor", sim::StageKind::Update, 4, 4}}, .steps = 1};
  job.hardware.queue_depth = 24;
  for (int rank = 0; rank < job.layout.ranks(); ++rank)
    job.faults.push_back({sim::FaultKind::MoreCalls, rank, static_cast<double>(repeats)});
  const sim::Capture capture = sim::record(job, sim::simulate(job), {}).front();
  return make_digest(simulated_trace(job, {}, capture), verl_stages(), {}, {.path_cuts = 0})
      .capture.flows.at(0);
}

}  // namespace

TEST(Flow, GrowsWithCollectivesAndNotWithKernels) {
  const replay::Flow few = flow_of_rank(10);
  const replay::Flow many = flow_of_rank(100);
  EXPECT_LE(many.times.size(), 6 * many.calls.size());
  EXPECT_LE(many.edges.all.size(), 2 * few.edges.all.size());
}

TEST(Flow, KeepsEachNodeInItsSlotUntilTheLastEdgeFromIt) {
  const replay::Flow flow = flow_of_rank(10);
  EXPECT_LE(flow.slot_count, 20U);
  ASSERT_GT(flow.times.size(), 200U);
  std::vector<std::uint32_t> holders(flow.slot_count);
  for (std::uint32_t node = 0; node < flow.times.size(); ++node) {
    for (const replay::Edge& edge : flow.edges.into(node))
      ASSERT_EQ(holders.at(flow.slots[edge.from]), edge.from);
    holders.at(flow.slots[node]) = node;
  }
}

TEST(Flow, GivesTheSameDiagnosisFromAScratchFileOnSeveralThreads) {
  const sim::Job job{.layout = {2, 2, 4},
                     .stages = {{"update_actor", sim::StageKind::Update, 8, 6}},
                     .steps = 2,
                     .faults = {{sim::FaultKind::SlowDevice, 5, 2}}};
  const sim::Conditions conditions{.arguments = sim::Arguments::Groups};
  const std::vector<sim::Capture> captures = sim::record(job, sim::simulate(job), conditions);
  const std::vector<Scenario> scenarios = parse_scenarios({"kernel:gemm=0.5+comm=0.5", "rank:5=median"});
  const TimelineResult usual = diagnose_captures(job, conditions, captures, scenarios);
  const TimelineResult mapped =
      diagnose_captures(job, conditions, captures, scenarios, {.heap_bytes = 0, .jobs = 4});
  EXPECT_EQ(usual.timeline.scratch->file_size(), 0U);
  EXPECT_GT(mapped.timeline.scratch->file_size(), 0U);
  EXPECT_EQ(mapped.diagnosis.communication.matched.size(), sim::visible_calls(job, captures).calls);
  EXPECT_GT(mapped.diagnosis.replay.what_if.at(1).saving.least, 0);
  EXPECT_TRUE(wire::encode(mapped.diagnosis.communication) == wire::encode(usual.diagnosis.communication));
  EXPECT_EQ(wire::encode(mapped.diagnosis.replay.what_if), wire::encode(usual.diagnosis.replay.what_if));
  EXPECT_EQ(wire::encode(mapped.diagnosis.replay.plan), wire::encode(usual.diagnosis.replay.plan));
}

TEST(Flow, HasFewNodesWithoutCollectivesHoweverManyStreamsWaitForEachOther) {
  constexpr std::uint32_t kStreams = 20;
  PlantedCapture capture;
  capture.range("update_actor", 0, 10 * kSecond);
  capture.trace().streams.assign(kStreams, {0, 0, "stream"});
  for (Nanos op = 0; op < 10'000; ++op) {
    capture.op(WorkKind::Compute, op * kMillisecond, (op + 1) * kMillisecond);
    capture.trace().ops.back().stream = StreamId{static_cast<std::uint32_t>(op * 7) % kStreams};
  }
  EXPECT_LE(digest_of(capture, {.path_cuts = 0}).capture.flows.at(0).times.size(), kStreams + 8);
}

}  // namespace rlinsight::testing
