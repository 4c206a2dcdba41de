#include <gmock/gmock.h>

#include "planted.h"
#include "views/timeline/diagnosis/diagnose.h"

namespace rlinsight::testing::idle_devices {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using enum HostOpKind;

// A capture with a host. Times are microseconds.
class Job {
 public:
  explicit Job(CaptureOrigin origin = {}, std::string role = "folder")
      : capture_(std::move(origin), std::move(role)) {
    capture_.trace().threads = {{0, 1}, {0, 2}};
  }

  Job& range(const std::string& name, Nanos start, Nanos end, std::int64_t thread = 1) {
    capture_.range(name, start * kMicrosecond, end * kMicrosecond);
    capture_.trace().ranges.back().thread = thread;
    return *this;
  }

  Job& call(HostOpKind kind, const std::string& name, Nanos start, Nanos end, std::uint32_t thread = 1) {
    Trace& trace = capture_.trace();
    const auto [entry, is_new] = names_.try_emplace(name, trace.names.size());
    if (is_new) trace.names.push_back(name);
    trace.host_ops.push_back(
        HostOp{{start * kMicrosecond, end * kMicrosecond}, entry->second, ThreadId{thread - 1}, kind});
    return *this;
  }

  // Kernels must come in order.
  Job& kernel(std::optional<Nanos> launch, Nanos start, Nanos end, std::uint32_t thread = 1) {
    capture_.op(WorkKind::Compute, start * kMicrosecond, end * kMicrosecond);
    launches_.push_back(launch ? std::optional(capture_.trace().host_ops.size()) : std::nullopt);
    return launch ? call(Runtime, "cudaLaunchKernel", *launch, *launch + 5, thread) : *this;
  }

  // The latest two calls are an Enqueue and its Dequeue.
  Job& queue() {
    queued_.push_back(capture_.trace().host_ops.size() - 2);
    return *this;
  }

  [[nodiscard]] PlantedCapture planted() const {
    PlantedCapture capture = capture_;
    Trace& trace = capture.trace();
    const std::vector<HostOpId> ids = sort_events(trace).host_ops;
    for (const auto launch : launches_)
      trace.launches.push_back(launch ? ids[*launch] : OptionalId<HostOpId>());
    for (const std::size_t enqueue : queued_) trace.queued_calls.push_back({ids[enqueue], ids[enqueue + 1]});
    return capture;
  }

  [[nodiscard]] Span span() const { return digest_of(planted()).spans.at(0); }

 private:
  PlantedCapture capture_;
  std::map<std::string, NameId> names_;
  std::vector<std::optional<std::size_t>> launches_;
  std::vector<std::size_t> queued_;
};

// Its device waits from 1,000 to 11,000.
Job stalled() {
  return Job().range("update_actor", 0, 12'000).kernel(0, 0, 1000).kernel(11'000, 11'000, 12'000);
}

Job launch_bound(const std::string& stage) {
  Job job;
  job.range(stage, 0, 10'000);
  for (Nanos at = 0; at < 10'000; at += 100) job.kernel(at, at + 10, at + 20);
  return job;
}

std::vector<std::string> rows(const std::vector<HostCause>& causes) {
  std::vector<std::string> lines;
  lines.reserve(causes.size());
  for (const HostCause& cause : causes)
    lines.push_back(
        fmt::format("{} {} [{}]", cause.time / kMicrosecond, host_activity_name(cause.activity), cause.name));
  return lines;
}

std::vector<std::string> causes_of(const Job& job) { return rows(job.span().host_causes); }

Finding finding_of(const Job& job) {
  return diagnose_timeline(timeline_of({job.planted()}), {}, true).findings.at(0);
}

TEST(Idle, IsWaitingForTheHostQueuedWorkOrUnknown) {
  const Job job = Job()
                      .range("update_actor", 0, 1000)
                      .kernel(0, 0, 100)
                      .kernel(300, 350, 400)
                      .kernel({}, 500, 600)
                      .kernel(550, 610, 900);
  const StageIdle idle = diagnose_timeline(timeline_of({job.planted()}), {}, true).idle.stages.at(0);
  EXPECT_THAT((std::vector{idle.host_wait, idle.queued, idle.unknown}),
              ElementsAre(200'000, 60'000, 200'000));
}

TEST(Idle, TheTellingFrameIsNamed) {
  Job job = stalled();
  job.call(Python, "main.py(1): <module>", 0, 12'000).call(Python, "main.py(9): train", 1, 11'999);
  job.call(Python, "verl/protocol.py(530): union", 2000, 10'000)
      .call(Python, "verl/utils.py(3): wrapper", 2001, 9999);
  job.call(Python, "copy.py(128): deepcopy", 2002, 9998)
      .call(Python, "<built-in method get of dict object at 0x7f>", 2003, 9997);
  job.call(Python, "verl/utils.py(8): brief", 5900, 6100);
  const Span span = job.span();
  EXPECT_THAT(rows(span.host_causes),
              ElementsAre("8000 function [union (protocol.py:530)]", "2000 function [train (main.py:9)]"));
  EXPECT_THAT(
      span.longest_gaps.at(0).stack,
      ElementsAre("update_actor", "<module> (main.py:1)", "train (main.py:9)", "union (verl/protocol.py:530)",
                  "deepcopy (copy.py:128)", "<built-in method get of dict object>"));
}

TEST(Idle, AnOperatorIsNamedWithAllThatItCalls) {
  Job job = stalled();
  job.range("aten::to, seq = 4, op_id = 9", 1000, 10'000).call(Operator, "aten::copy_", 1001, 9999);
  job.call(Operator, "aten::empty", 10'000, 10'100);
  EXPECT_THAT(causes_of(job),
              ElementsAre("9000 operator [aten::to]", "900 unknown []", "100 operator [aten::empty]"));
}

TEST(Idle, AStallCountsOnlyWhereTheQueueDidNotHideIt) {
  const auto with_work_until = [](Nanos end) {
    return Job()
        .range("update_actor", 0, 60'000)
        .call(Python, "a.py(1): stall", 10, 50'000)
        .kernel(0, 0, end)
        .kernel(50'000, std::max<Nanos>(end, 50'000), 60'000);
  };
  EXPECT_THAT(causes_of(with_work_until(55'000)), IsEmpty());
  EXPECT_THAT(causes_of(with_work_until(45'000)), ElementsAre("5000 function [stall (a.py:1)]"));
}

TEST(Idle, ASynchronisationHasTheShortWaitAfterItButNotALongOne) {
  const auto launching_at = [](Nanos next) {
    Job job;
    job.range("update_actor", 0, 20'000).kernel(0, 0, 5000).kernel(next, next, 20'000);
    job.call(Python, "a.py(4): loss", 10, 5020).call(Operator, "aten::item", 20, 5015);
    return job.call(Runtime, "cudaStreamSynchronize", 30, 5010).call(Python, "a.py(7): log", 5020, next);
  };
  EXPECT_THAT(causes_of(launching_at(5300)),
              ElementsAre("300 synchronisation [aten::item in loss (a.py:4)]"));
  EXPECT_EQ(causes_of(launching_at(15'020)).at(0), "10000 function [log (a.py:7)]");
}

TEST(Idle, AllocationAndCollectionNameTheirCallers) {
  Job job = stalled();
  job.call(Python, "a.py(2): clean", 1000, 11'000).call(Python, "<built-in function collect>", 1000, 7000);
  job.call(Python, "Python GC", 1001, 6999)
      .call(Python, "torch/cuda/memory.py(5): empty_cache", 7000, 11'000);
  job.call(Runtime, "cudaFree", 7000, 10'900);
  EXPECT_THAT(causes_of(job),
              ElementsAre("6000 garbage_collection [clean (a.py:2)]", "3900 allocation [clean (a.py:2)]",
                          "100 function [clean (a.py:2)]"));
}

TEST(Idle, ACollectionOnAnyThreadStopsTheLauncher) {
  EXPECT_THAT(causes_of(stalled().call(Python, "a.py(2): f", 1000, 11'000).call(Python, "GC", 2000, 9000, 2)),
              ElementsAre("7000 garbage_collection []", "3000 function [f (a.py:2)]"));
}

TEST(Idle, GlooCountsOnlyWhileItsCallerWaits) {
  Job job = stalled().range("gloo:all_reduce", 1000, 11'000, 2);
  EXPECT_THAT(causes_of(job), ElementsAre("10000 gloo []"));
  job.call(Python, "a.py(2): f", 1000, 11'000).call(Python, "a.py(9): g", 9000, 9010);
  EXPECT_THAT(causes_of(job), ElementsAre("10000 function [f (a.py:2)]"));
}

TEST(Idle, AutogradHasTheWaitOnlyOnceItRuns) {
  Job job;
  job.range("update_actor", 0, 12'000).kernel(0, 0, 1000).call(Python, "a.py(2): before_backward", 10, 8000);
  job.call(Operator, "autograd::engine::evaluate_function: MmBackward0", 8000, 11'500, 2);
  job.call(Operator, "MmBackward0", 8000, 11'400, 2).kernel(11'000, 11'000, 12'000, 2);
  EXPECT_THAT(causes_of(job),
              ElementsAre("7000 function [before_backward (a.py:2)]", "3000 operator [MmBackward0]"));
}

TEST(Idle, AscendsQueueHasTheWaitOnceTheOpIsInIt) {
  Job job;
  job.range("update_actor", 0, 12'000).kernel(0, 0, 1000).call(Python, "a.py(2): f", 10, 11'500);
  job.call(Operator, "Enqueue", 4000, 4001).call(Operator, "Dequeue@Conv2D", 4000, 11'100, 2).queue();
  job.kernel(11'000, 11'000, 12'000, 2);
  EXPECT_THAT(causes_of(job), ElementsAre("7000 operator [Dequeue@Conv2D]", "3000 function [f (a.py:2)]"));
}

TEST(Idle, AWaitIsDividedAtTheEndsOfSpans) {
  Job job;
  job.range("compute_log_prob", 0, 1000)
      .range("update_actor", 90'000, 95'000)
      .kernel(0, 0, 1000)
      .kernel(92'000, 92'000, 95'000);
  job.call(Python, "a.py(1): main", 0, 95'000)
      .call(Python, "a.py(2): reward", 1000, 90'000)
      .call(Python, "a.py(3): split", 90'000, 92'000);
  const Span second = digest_of(job.planted()).spans.at(1);
  EXPECT_THAT(rows(second.causes_before), ElementsAre("89000 function [reward (a.py:2)]"));
  EXPECT_THAT(rows(second.host_causes), ElementsAre("2000 function [split (a.py:3)]"));
}

TEST(Idle, ACutRolloutKeepsOnlyItsOwnWaitsOnTheCommonClock) {
  constexpr Nanos kBase = 1'767'200'000 * kSecond;
  PlantedCapture engine = Job({.replica = 0}, "rollout_generate")
                              .kernel(0, 0, 10'000)
                              .call(Python, "a.py(1): schedule", 10'000, 15'000)
                              .kernel(15'000, 15'000, 20'000)
                              .call(Python, "a.py(2): sleep", 20'000, 90'000)
                              .kernel(90'000, 90'000, 110'000)
                              .planted();
  PlantedCapture trainer = Job({.rank = 0}).range("update_actor", 30'000, 80'000).planted();
  engine.trace().base = trainer.trace().base = kBase;
  const Span first = timeline_of({engine, trainer}).spans.at(0);
  EXPECT_EQ(first.host_wait, 5 * kMillisecond);
  EXPECT_THAT(rows(first.host_causes), ElementsAre("5000 function [schedule (a.py:1)]"));
  ASSERT_EQ(first.longest_gaps.size(), 1U);
  EXPECT_EQ(first.longest_gaps[0].time.start, kBase + 10 * kMillisecond);
}

TEST(Idle, ThousandsOfSpansKeepFewNamesAndGapsAndAllTheirTime) {
  Job job;
  for (Nanos at = 0; at < 1500 * 6000; at += 6000) {
    job.range("update_actor", at, at + 6000).kernel(at + 5000, at + 5000, at + 6000);
    for (Nanos i = 0; i < 5; ++i)
      job.call(Python, fmt::format("a.py({}): f", i), at + 1000 * i, at + 1000 * i + 1000);
  }
  const Digest digest = digest_of(job.planted());
  std::size_t gaps = 0;
  for (const Span& span : digest.spans) gaps += span.longest_gaps.size();
  EXPECT_EQ(gaps, 24U);
  EXPECT_THAT(rows(digest.spans.back().host_causes),
              ElementsAre("3000 function []", "1000 function [f (a.py:0)]", "1000 function [f (a.py:1)]"));
}

TEST(Idle, OnlyVerlGetsVerlsSettings) {
  const Finding update = finding_of(launch_bound("update_actor"));
  EXPECT_EQ(update.cause, "small_launches");
  EXPECT_THAT(update.message, HasSubstr("7.92 ms on many small launches (99 gaps of 80.0 µs on average)"));
  EXPECT_THAT(update.advice, HasSubstr("actor.ppo_micro_batch_size_per_gpu"));
  EXPECT_THAT(finding_of(launch_bound("rollout_generate")).advice, HasSubstr("rollout.enforce_eager"));
  EXPECT_THAT(finding_of(launch_bound("ProfilerStep#1")).advice, Not(HasSubstr("verl")));
}

TEST(Idle, TheProfilersStacksAreSuspectedOfSlowingLaunches) {
  Job job = launch_bound("update_actor");
  for (Nanos at = 0; at < 10'000; at += 100) job.call(Python, "a.py(1): f", at, at + 90);
  EXPECT_THAT(finding_of(job).advice, HasSubstr("without stacks"));
}

TEST(Idle, QueuedOrUnknownTimeIsNotBlamedOnTheHost) {
  Job job;
  job.range("update_actor", 0, 12'000).call(Python, "a.py(1): f", 20, 12'000).kernel(0, 0, 1000);
  const Finding unknown = finding_of(job);
  const Finding queued = finding_of(job.kernel(10, 11'000, 12'000));
  EXPECT_THAT((std::vector{unknown.cause, queued.cause}), ElementsAre("", "queued"));
  EXPECT_THAT(unknown.message + queued.message, Not(HasSubstr("host")));
}

}  // namespace
}  // namespace rlinsight::testing::idle_devices
