#include "job.h"

#include <fmt/format.h>

#include "rlinsight/base/error.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight::demo {
namespace {

struct TrainingStage {
  std::string_view name;
  std::string_view timer;  // the driver's name for it
  int needs_stages;        // it runs when --stages is at least this
  Nanos duration;
  Script (*script)(int, Nanos, Random&);
};

constexpr std::array<TrainingStage, kMostStages> kTrainingStages{{
    {"compute_rm_score", "reward", 6, 1200 * kMillisecond, inference_script},
    {"actor_compute_log_prob", "old_log_prob", 2, 1900 * kMillisecond, inference_script},
    {"ref_compute_log_prob", "ref", 3, 1700 * kMillisecond, inference_script},
    {"compute_values", "values", 4, 1500 * kMillisecond, inference_script},
    {"critic_update", "update_critic", 5, 4200 * kMillisecond, update_script},
    {"actor_update", "update_actor", 1, 5200 * kMillisecond, update_script},
}};

constexpr Nanos kRolloutDuration = 6500 * kMillisecond;
constexpr Nanos kRemoteCall = 30 * kMillisecond;  // between the driver and its workers, each way

Phase scheduled(std::string_view stage, Nanos start, Script script, int slowest_pace) {
  Phase phase{.stage = stage, .script = std::move(script)};
  Nanos now = start;
  for (const Beat& beat : phase.script.beats) {
    const int pace = beat.operation->effect == Effect::Compute ? slowest_pace : 100;
    now += beat.idle_before + beat.length * pace / 100;
    phase.latest_ends.push_back(now);
  }
  phase.time = {start, now + 15 * kMillisecond};
  return phase;
}

// Lays the parts of one step end to end.
class StepPlanner {
 public:
  StepPlanner(const Job& job, int number, Nanos start)
      : job_(job), random_(job.options.seed, {number}), now_(start) {
    step_.number = number;
    step_.driver.push_back({std::string(kStepRole), {start, start}});
  }

  StepPlan plan() && {
    pause(20 * kMillisecond);
    generate();
    for (const TrainingStage& stage : kTrainingStages) {
      if (stage.name == "actor_update") work_on_driver("adv", 280 * kMillisecond);
      if (stage.needs_stages <= job_.options.stages) train(stage);
    }
    work_on_driver("update_weights", 750 * kMillisecond);
    step_.driver.front().time.end = now_;
    return std::move(step_);
  }

 private:
  void pause(Nanos about) { now_ += random_.around(about, 25); }

  void finish_timer(std::string_view name, Nanos end, Nanos gap) {
    step_.driver.push_back({std::string(name), {now_, end}});
    now_ = end;
    pause(gap);
  }

  void work_on_driver(std::string_view timer, Nanos about) {
    finish_timer(timer, now_ + random_.around(about, 15), 20 * kMillisecond);
  }

  void generate() {
    const Options& options = job_.options;
    const Nanos typical = random_.around(kRolloutDuration, 8);
    Nanos last_end = now_;
    for (int replica = 0; replica < options.replicas; ++replica) {
      const Nanos duration =
          random_.around(typical * (replica == job_.tail_replica ? kTailLength : 100) / 100, 3);
      const Nanos start = now_ + random_.around(kRemoteCall, 50);
      Script script = rollout_script(options.kernels, duration, options.replica_ranks > 1, random_);
      step_.rollouts.push_back(scheduled(kRolloutStage, start, std::move(script), kSlowestHealthyPace));
      last_end = std::max(last_end, step_.rollouts.back().time.end);
    }
    if (options.replicas > 0) finish_timer("gen", last_end + kRemoteCall, 350 * kMillisecond);
  }

  void train(const TrainingStage& stage) {
    Script script = stage.script(job_.options.kernels, random_.around(stage.duration, 4), random_);
    const int slowest_pace = job_.slow_rank ? kSlowPace : kSlowestHealthyPace;
    step_.training.push_back(scheduled(stage.name, now_ + kRemoteCall, std::move(script), slowest_pace));
    finish_timer(stage.timer, step_.training.back().time.end + kRemoteCall, 90 * kMillisecond);
  }

  const Job& job_;
  Random random_;
  Nanos now_;
  StepPlan step_;
};

void plant_faults(Job& job) {
  const Options& options = job.options;
  Random random(options.seed, {0});
  // A lone rank or replica has no peer to be slower than.
  if (options.ranks > 1) job.slow_rank = static_cast<int>(random.between(0, options.ranks - 1));
  if (options.replicas > 1) job.tail_replica = static_cast<int>(random.between(0, options.replicas - 1));
  if (options.slow_rank >= 0) job.slow_rank = options.slow_rank;
}

}  // namespace

Job plan_job(const Options& options) {
  if (options.slow_rank >= options.ranks) {
    throw Error(fmt::format("--slow-rank must be below --ranks, which is {}", options.ranks),
                ExitCode::Usage);
  }
  Job job{.options = options};
  if (!options.healthy) plant_faults(job);
  Nanos start = kJobStart;
  for (int number = 1; number <= options.steps; ++number) {
    job.steps.push_back(StepPlanner(job, number, start).plan());
    start = job.steps.back().driver.front().time.end + 120 * kMillisecond;
  }
  return job;
}

}  // namespace rlinsight::demo
