#include <gmock/gmock.h>

#include "planted.h"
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
