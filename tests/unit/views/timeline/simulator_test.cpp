// The simulator is the truth for the diagnosis, so it is itself checked against cases worked out on paper.
#include <gmock/gmock.h>

#include "random_trials.h"
#include "rlinsight/base/error.h"
#include "simulated_trace.h"
#include "simulator/costs.h"
#include "support/sanitized.h"

namespace rlinsight::testing {
namespace {

using ::testing::ElementsAre;

constexpr Nanos kUs = kMicrosecond;
constexpr sim::Hardware kInstantHardware{
    .link_latency = 0, .end_jitter = 0, .launch_latency = 0, .kernel_gap = 0};

// The launch returns after 3 us, the operator after 4, and the next one begins after 5.
sim::Action simple_action(const sim::Operation& operation, Nanos micros, int after = sim::kNone) {
  return {.operation = &operation,
          .after = after,
          .stream = static_cast<std::uint8_t>(operation.is_comm() ? 1 : 0),
          .host_cost = 4 * kUs,
          .device_cost = micros * kUs};
}

Interval in_micros(Nanos start, Nanos end) { return {start * kUs, end * kUs}; }

// The host takes next to no time, and neither do the links.
sim::Job ideal_job(sim::Layout layout, int micro_batches) {
  sim::Job job{.layout = layout,
               .syncs_micro_batches = false,
               .stages = {{"update_actor", sim::StageKind::Update, micro_batches, 8}},
               .steps = 1,
               .start_spread = 0,
               .noise = 0,
               .hardware = kInstantHardware};
  job.hardware.operator_time = 4;
  job.hardware.network_bytes_per_nano = job.hardware.tensor_bytes_per_nano = 1e9;
  return job;
}

std::vector<Nanos> kernel_lengths(const sim::Job& job, std::size_t rank) {
  std::vector<Nanos> lengths;
  for (const sim::StageRun& stage : sim::simulate(job).stages) {
    for (const sim::Action& action : stage.ranks[rank].actions) {
      if (action.operation->is_compute()) lengths.push_back(action.device.length());
    }
  }
  return lengths;
}

}  // namespace

TEST(Simulator, RanksAreInMegatronsOrder) {
  const sim::Layout layout{.tensor = 2, .pipeline = 2, .data = 4, .expert = 2};
  EXPECT_THAT(layout.group_of(sim::Role::Tensor, 13).ranks(), ElementsAre(12, 13));
  EXPECT_THAT(layout.group_of(sim::Role::Data, 13).ranks(), ElementsAre(9, 11, 13, 15));
  EXPECT_THAT(layout.group_of(sim::Role::Expert, 13).ranks(), ElementsAre(13, 15));
  EXPECT_THAT(layout.group_of(sim::Role::Pipeline, 13).ranks(), ElementsAre(5, 13));
}

TEST(Simulator, ACollectiveEndsATransferAfterItsLastMemberCame) {
  std::vector<sim::Program> ranks;
  for (const Nanos work : {100, 300}) {
    ranks.push_back({.actions = {simple_action(sim::kRmsNorm, work), simple_action(sim::kAllReduce, 50, 0),
                                 simple_action(sim::kRmsNorm, 20), simple_action(sim::kWait, 0, 1),
                                 simple_action(sim::kItem, 2)}});
  }
  const std::vector<sim::Call> calls = sim::Engine({.data = 2}, kInstantHardware).run(ranks);
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(calls[0].last_arrival, 303 * kUs);
  EXPECT_EQ(ranks[0].actions[1].device, in_micros(103, 353));
  EXPECT_EQ(ranks[1].actions[1].device, in_micros(303, 353));
  EXPECT_EQ(ranks[0].actions[2].device, in_micros(103, 123));  // beside the collective
  EXPECT_EQ(ranks[0].actions[4].device, in_micros(353, 355));
  EXPECT_EQ(ranks[0].actions[4].host, in_micros(20, 356));
}

TEST(Simulator, ShortKernelsWaitForTheHostAndAFullQueueStopsIt) {
  sim::Hardware hardware = kInstantHardware;
  hardware.queue_depth = 2;
  std::vector<sim::Program> ranks(1);
  for (const Nanos work : {1, 100, 100, 100}) ranks[0].actions.push_back(simple_action(sim::kRmsNorm, work));
  sim::Engine({}, hardware).run(ranks);
  EXPECT_EQ(ranks[0].actions[1].device, in_micros(8, 108));
  EXPECT_EQ(ranks[0].actions[2].launch, in_micros(12, 13));
  EXPECT_EQ(ranks[0].actions[3].launch, in_micros(17, 108));
  EXPECT_EQ(ranks[0].actions[3].device, in_micros(208, 308));
}

TEST(Simulator, CallsInOppositeOrderAreADeadlock) {
  sim::Action of_data = simple_action(sim::kAllReduce, 1);
  of_data.role = sim::Role::Data;
  const sim::Action of_world = simple_action(sim::kAllReduce, 1);
  std::vector<sim::Program> ranks{{.actions = {of_data, of_world}}, {.actions = {of_world, of_data}}};
  EXPECT_THROW(sim::Engine({.data = 2}, kInstantHardware).run(ranks), Error);
}

TEST(Simulator, CostsFollowFromSizes) {
  // 2 x 3000 x 1000 x 1000 operations at 600,000 a nanosecond, and 2 us for any kernel.
  EXPECT_EQ(sim::kernel_time(sim::kForwardLayer[0], {3000, 1000, 1000}, {}), 12 * kUs);
  // 2 x 3/4 x 2 MB at 100 bytes a nanosecond.
  EXPECT_EQ(sim::wire_time(sim::kAllReduce, {1000, 1000}, {.size = 4}, {}), 30 * kUs);
}

TEST(Simulator, APipelineTakesItsClosedForm) {
  for (const bool fused : {false, true}) {
    sim::Job job = ideal_job({.pipeline = 4}, 8);
    job.fused_sends = fused;
    const sim::Run run = sim::simulate(job);
    const auto expected = static_cast<double>((8 + 4 - 1) * sim::micro_batch_time(job, job.stages[0]));
    EXPECT_NEAR(static_cast<double>(run.step_time()) / expected, 1, 0.02);
    // Each of three links carries 16 tensors, and a fused kernel two of them in 5, 6 and 7 cases.
    EXPECT_EQ(run.stages[0].calls.size(), (fused ? 48U - 18U : 48U) + 1);
  }
}

TEST(Simulator, PeersWaitForTheExcessOfASlowDevice) {
  sim::Job job = ideal_job({.data = 4}, 2);
  job.faults = {{sim::FaultKind::SlowDevice, 2, 1.5}};
  job.sharding = sim::Sharding::Ddp;
  const auto work = static_cast<double>(2 * sim::micro_batch_time(job, job.stages[0]));
  const sim::Run run = sim::simulate(job);
  EXPECT_NEAR(static_cast<double>(run.step_time()) / work, 1.5, 0.07);
  EXPECT_EQ(run.waiting()[2], 0);
  EXPECT_GT(static_cast<double>(run.waiting()[0]), 0.5 * work);
}

TEST(Simulator, NoiseDoesNotDependOnFaultsOrScalings) {
  using enum sim::FaultKind;
  const sim::Job sound{.layout = {2, 2, 2}, .stages = {{"update_actor"}}};
  for (const sim::FaultKind kind : {SlowDevice, MoreTokens, MoreCalls, HostStall, SlowLink, HeavyStage}) {
    sim::Job job = sound;
    job.faults = {{kind, 7}};
    job.scalings = {{sim::Scaling::Target::Transfers, 0.5}, {sim::Scaling::Target::Host, 2}};
    EXPECT_EQ(kernel_lengths(job, 0), kernel_lengths(sound, 0)) << fault_name(kind);
  }
  sim::Job doubled = sound;
  doubled.scalings = {{.target = sim::Scaling::Target::Rank, .factor = 2, .rank = 3}};
  const std::vector<Nanos> before = kernel_lengths(sound, 3);
  const std::vector<Nanos> after = kernel_lengths(doubled, 3);
  for (std::size_t i = 0; i < before.size(); ++i) EXPECT_LE(std::abs(after.at(i) - 2 * before[i]), 1);
}

TEST(Simulator, CapturesLoseOnlyWhatTheConditionsSay) {
  sim::Job job = ideal_job({.data = 4}, 1);
  job.sharding = sim::Sharding::Ddp;
  job.steps = 2;
  const sim::Run run = sim::simulate(job);
  const auto captures =
      sim::record(job, run, {.missing_ranks = {1}, .ranks_per_host = 2, .clock_spread = kSecond});
  ASSERT_EQ(captures.size(), 6U);
  EXPECT_NE(captures[0].actions[0].host.start, captures[2].actions[0].host.start);
  EXPECT_EQ(captures[2].actions[0].host.start, captures[4].actions[0].host.start);
  // A bucket for each of 8 layers, and the metric.
  EXPECT_EQ(sim::visible_calls(job, captures).calls, 2U * 9);
  EXPECT_EQ(sim::record(job, run, {.capture_per_step = false}).size(), 4U);
}

TEST(Simulator, EachKernelOfATraceHasItsLaunchAndOperator) {
  for (unsigned seed = 0; seed < rounds(20, 2); ++seed) {
    Trial trial = healthy_trial(seed);
    trial.conditions.host = trial.conditions.shapes = true;
    const sim::Capture capture = sim::record(trial.job, sim::simulate(trial.job), trial.conditions).back();
    const Trace trace = simulated_trace(trial.job, trial.conditions, capture);
    EXPECT_THAT(trace.diagnostics, ::testing::IsEmpty());
    EXPECT_EQ(std::ssize(trace.collectives), std::ranges::count(trace.ops, true, [](const DeviceOp& op) {
                return op.kind == WorkKind::Comm;
              }));
    for (const DeviceOpId id : trace.ops.ids()) {
      ASSERT_TRUE(trace.launches[id]);
      ASSERT_LT(trace.host_ops[*trace.launches[id]].time.end, trace.ops[id].time.start);
      const auto caller = trace.parents[*trace.launches[id]];
      ASSERT_TRUE(caller && trace.host_ops[*caller].kind == HostOpKind::Operator);
      ASSERT_TRUE(trace.ops[id].kind != WorkKind::Compute || trace.host_op_shapes[*caller]);
    }
  }
}

}  // namespace rlinsight::testing
