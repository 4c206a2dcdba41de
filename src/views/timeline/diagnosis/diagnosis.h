#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../operators/kernel_names.h"
#include "../operators/operators.h"
#include "../replay/replay.h"
#include "../timeline.h"
#include "communication.h"
#include "idle_time.h"
#include "rlinsight/report/lead.h"

// Why the steps of a timeline took as long as they did.
namespace rlinsight {

// Where in the timeline to look.
struct Evidence {
  Interval time;
  std::optional<std::uint32_t> stage;
  std::optional<std::uint32_t> worker;
};

// The two ways in which a rank can be late by its own doing.
enum class Measure : std::uint8_t { Work, Host };

// What a replay needs, beyond a finding's kind, stage and culprits, to do without its cause.
struct Fault {
  Measure measure = Measure::Work;
  std::vector<std::int64_t> steps;  // sorted; none means all
  std::vector<std::pair<std::uint32_t, float>>
      slow_calls;                      // of the Graph, and the share that each should take
  std::optional<std::uint32_t> story;  // equal for a finding and those that it retells
};

// A finding, and its place in the chart.
struct TimelineFinding : Finding {
  std::optional<Evidence> evidence;
  // The workers that it blames, sorted. `evidence` shows only one, but a long tail blames all ranks of a
  // replica, and clock skew all ranks of a host.
  std::vector<std::uint32_t> culprits;
  Fault fault;
  BarChart proof;
  std::optional<std::size_t> plan_item;  // that cures it
};

// The answer to one of a few questions about a run. It is given if the question applies, whether or not
// anything is wrong.
struct Answer {
  std::string topic;  // "steps", "tail", "ranks", "collectives", "pools", "bound", "operators", "iterations",
                      // "path", "pace" or "trust"
  std::string question;  // "Where did the steps go?"
  std::string message;
  std::optional<Nanos> cost;
  std::optional<Evidence> evidence;
  bool is_caution = false;  // it limits what the other figures mean, and so stands on the first screen
};

struct MeanStep {
  std::string subject;  // "The profiled part of the mean step"
  Nanos time = 0;
  std::string caveat;
  std::string part;  // "profiled part"; empty for the whole step

  // Its name in a table of stages.
  [[nodiscard]] std::string row() const { return part.empty() ? "whole step" : part; }
};

// How a worker's time in a stage divides.
struct TimeSplit {
  Nanos duration = 0;
  Nanos compute = 0;
  Nanos exposed_comm = 0;
  Nanos exposed_copy = 0;
  Nanos idle = 0;

  [[nodiscard]] Nanos work() const { return compute + exposed_copy; }
  // What shares are taken of. The parts exceed the duration where work starts beside the previous span's.
  [[nodiscard]] Nanos whole() const { return std::max(duration, work() + exposed_comm + idle); }
  // The device was not recorded, or did work from before the span.
  [[nodiscard]] Nanos unknown() const { return whole() - work() - exposed_comm - idle; }
};

// A cell of the rank x stage table, as means over the steps in which the worker ran the stage.
struct WorkerStage {
  std::uint32_t worker = 0;
  std::uint32_t stage = 0;
  std::uint64_t steps = 0;
  bool has_device_data = false;  // without it, only the durations are known
  TimeSplit own;
  TimeSplit peers;  // the median of each part, over the workers of the same pool and pipeline stage
};

enum class Bound : std::uint8_t { Unknown, Compute, ExposedComm, Copy, Idle };

inline constexpr std::size_t kListedKernels = 100;
inline constexpr std::size_t kListedCollectives = 20;

struct StageProfile {
  std::uint64_t steps = 0;         // in which it ran
  std::uint64_t worker_steps = 0;  // with device data
  TimeSplit split;                 // of the mean worker with device data, summed over steps
  Bound bound = Bound::Unknown;    // the largest part, unless too little is known
  // Wall time beyond the slowest worker's own: from workers that start apart, clocks that disagree, the
  // profiler, or earlier work.
  Nanos stagger = 0;
  Nanos host_comm = 0;               // of the mean worker in gloo's collectives, summed over steps
  std::vector<KernelTotal> kernels;  // the largest, by total time on all workers
  std::uint64_t kernels_omitted = 0;
  Interval longest_run;

  // The kernel's time per step on the mean worker.
  [[nodiscard]] Nanos per_step(const KernelTotal& kernel) const {
    return kernel.total / static_cast<Nanos>(std::max<std::uint64_t>(worker_steps, 1));
  }
};

// The rollout of one step, over its replicas.
struct RolloutSpread {
  std::int64_t step = 0;
  std::uint64_t replicas = 0;
  Nanos p50 = 0;
  Nanos p90 = 0;
  Nanos max = 0;
  Nanos waiting = 0;  // device time spent waiting for the last replica
};

struct PoolUse {
  Pool pool = Pool::Trainer;
  std::uint64_t workers = 0;
  double waiting_pct = 0;          // of the steps in which it was recorded, the mean worker has nothing to do
  std::optional<double> idle_pct;  // of those steps, its device does no work
};

// The time between two stages of a step in which no device works, summed over steps.
struct StageGap {
  std::optional<std::uint32_t> after;   // none at the start of a step
  std::optional<std::uint32_t> before;  // none at its end
  std::uint64_t count = 0;
  Nanos total = 0;
  Interval longest;
};

struct Diagnosis {
  std::optional<MeanStep> mean_step;
  std::vector<TimelineFinding> findings;  // by their worth
  std::vector<Unjudged> unjudged;
  std::vector<Answer> answers;            // costliest first
  std::vector<StageProfile> stages;       // parallel to Timeline::stages
  std::vector<StageOperators> operators;  // likewise
  std::vector<WorkerStage> cells;         // by worker, then stage
  std::vector<RolloutSpread> rollouts;
  IdleTime idle;
  std::vector<PoolUse> pools;
  std::vector<StageGap> gaps;  // longest first
  Communication communication;
  Replay replay;
};

// "compute", "exposed_comm", "copy", "idle"; "unknown" without device data.
std::string_view bound_name(Bound bound);
std::string_view pool_name(Pool pool);
// "ranges", "profiler_steps", "captures" or "mini_batches".
std::string_view spans_from(const Stage& stage);
std::string_view work_kind_name(WorkKind kind);

}  // namespace rlinsight
