#include "driver.h"

#include "rlinsight/base/stage_table.h"

namespace rlinsight::demo {
namespace {

struct TrainingStage {
  std::string_view name;
  std::string_view timer;  // the driver's name for it
  int needs_stages;        // it runs when --stages is at least this
  Nanos duration;          // of its kernels
  sim::StageKind kind = sim::StageKind::Inference;
};

constexpr std::array<TrainingStage, kMostStages> kTrainingStages{{
    {"compute_rm_score", "reward", 6, 1100 * kMillisecond},
    {"actor_compute_log_prob", "old_log_prob", 2, 1800 * kMillisecond},
    {"ref_compute_log_prob", "ref", 3, 1600 * kMillisecond},
    {"compute_values", "values", 4, 1400 * kMillisecond},
    {"critic_update", "update_critic", 5, 3900 * kMillisecond, sim::StageKind::Update},
    {"actor_update", "update_actor", 1, 4800 * kMillisecond, sim::StageKind::Update},
}};

constexpr Nanos kRolloutKernels = 5 * kSecond;
constexpr Nanos kRemoteCall = 30 * kMillisecond;  // between the driver and its workers, each way

}  // namespace

Driver::Driver(const Plan& plan)
    : plan_(plan),
      trainer_(plan.trainer.layout, plan.trainer.hardware),
      replicas_(static_cast<std::size_t>(plan.options.replicas), {plan.engine.layout, plan.engine.hardware}),
      random_(plan.options.seed, {1}) {}

Step Driver::run_step(int number) {
  Step step{number};
  const std::size_t whole = timers_.size();
  timers_.push_back({kStepRole, number, {now_, now_}});
  now_ += random_.around(20 * kMillisecond, 25);
  if (!replicas_.empty()) generate(step);
  train(step);
  work_alone("update_weights", 750 * kMillisecond);
  timers_[whole].time.end = now_;
  now_ += 120 * kMillisecond;
  return step;
}

void Driver::generate(Step& step) {
  const Nanos typical = random_.around(kRolloutKernels, 8);
  Nanos last_end = now_;
  for (sim::Engine& engine : replicas_) {
    const auto replica = static_cast<int>(step.rollouts.size());
    const int length = replica == plan_.tail_replica ? kTailLength : 100;
    sim::Job job = plan_.engine;
    job.seed = Random(plan_.options.seed, {2, replica}).next();
    job.stages = {sized_stage(job, kRolloutStage, sim::StageKind::Generate,
                              plan_.options.kernels * length / 100,
                              random_.around(typical * length / 100, 2))};
    step.rollouts.push_back(
        sim::simulate_stage(job, engine, step.number, 0, now_ + random_.around(kRemoteCall, 50)));
    last_end = std::max(last_end, step.rollouts.back().time.end);
  }
  finish_timer("gen", last_end + kRemoteCall, 350 * kMillisecond);
}

void Driver::train(Step& step) {
  sim::Job job = plan_.trainer;
  if (step.number < plan_.options.fault_from) job.faults.clear();
  for (const TrainingStage& stage : kTrainingStages) {
    if (stage.name == "actor_update") work_alone("adv", 280 * kMillisecond);
    if (stage.needs_stages > plan_.options.stages) continue;
    const auto number = static_cast<int>(job.stages.size());
    job.stages.push_back(
        sized_stage(job, stage.name, stage.kind, plan_.options.kernels, random_.around(stage.duration, 4)));
    step.training.push_back(sim::simulate_stage(job, trainer_, step.number, number, now_ + kRemoteCall));
    finish_timer(stage.timer, step.training.back().time.end + kRemoteCall, 90 * kMillisecond);
  }
  step.tokens = job.stages.back().tokens * job.stages.back().micro_batches * job.layout.data;
}

void Driver::work_alone(std::string_view timer, Nanos about) {
  finish_timer(timer, now_ + random_.around(about, 15), 20 * kMillisecond);
}

void Driver::finish_timer(std::string_view name, Nanos end, Nanos gap) {
  timers_.push_back({name, timers_.back().step, {now_, end}});
  now_ = end + random_.around(gap, 25);
}

}  // namespace rlinsight::demo
