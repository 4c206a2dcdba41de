// Rollout ends when its last replica does. Replicas are compared by how long they ran, never by their clocks.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "noise.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kTailShare = 0.25;
constexpr double kCertainTailShare = 0.50;

// A rollout replica. Where rollout runs on the training ranks, each rank stands for one.
struct ReplicaRun {
  const WorkerRun* longest = nullptr;
  Nanos duration = 0;
  std::int64_t number = 0;
  Nanos ranks = 0;
  bool whole = true;
};

std::vector<ReplicaRun> replica_runs_of(const Timeline& timeline, const StageRun& stage_run,
                                        bool by_device_work) {
  std::map<std::pair<bool, std::int64_t>, ReplicaRun> by_name;
  for (const WorkerRun& run : stage_run.worker_runs) {
    const Worker& worker = timeline.workers[run.worker];
    if (!worker.replica && !worker.rank) continue;
    ReplicaRun& replica_run =
        by_name[{worker.replica.has_value(), worker.replica.value_or(worker.rank.value_or(0))}];
    const Nanos duration = by_device_work ? run.window : run.split.duration;
    if (replica_run.longest == nullptr || duration > replica_run.duration) {
      replica_run.longest = &run;
      replica_run.duration = duration;
    }
    replica_run.number = worker.replica.value_or(worker.rank.value_or(0));
    ++replica_run.ranks;
    replica_run.whole = replica_run.whole && run.is_comparable();
  }
  const bool has_replicas = !by_name.empty() && by_name.rbegin()->first.first;
  std::vector<ReplicaRun> replica_runs;
  for (const auto& [name, replica_run] : by_name) {
    // A replica with a lost file is left out: it would seem fast, and make the others seem slow.
    if (replica_run.whole && name.first == has_replicas) replica_runs.push_back(replica_run);
  }
  return replica_runs;
}

struct RolloutTimes {
  const StageRun* stage_run = nullptr;
  RolloutSpread spread;
  const WorkerRun* last = nullptr;
  bool has_tail = false;
  bool by_device_work = false;
  std::vector<ReplicaRun> replica_runs;
};

// Whether the last replica ran this share longer than the median one, or than the other of two.
bool exceeds(const RolloutSpread& spread, double share) {
  const Nanos typical = spread.replicas == 2 ? 2 * spread.p50 - spread.max : spread.p50;
  return at_least(spread.max - typical, share, typical);
}

RolloutTimes rollout_times_of(const Timeline& timeline, const StageRun& stage_run, bool by_device_work) {
  const std::vector<ReplicaRun> replica_runs = replica_runs_of(timeline, stage_run, by_device_work);
  if (replica_runs.empty()) return {};
  std::vector<Nanos> durations(replica_runs.size());
  std::ranges::transform(replica_runs, durations.begin(), &ReplicaRun::duration);
  const ReplicaRun& last = *std::ranges::max_element(replica_runs, {}, &ReplicaRun::duration);
  RolloutSpread spread{stage_run.step, replica_runs.size(), median(durations), percentile(durations, 90),
                       last.duration};
  for (const ReplicaRun& one : replica_runs) spread.waiting += (last.duration - one.duration) * one.ranks;

  const bool has_tail = spread.max - spread.p50 >= kSmallestCost && exceeds(spread, kTailShare);
  return {&stage_run, spread, last.longest, has_tail, by_device_work, replica_runs};
}

// When all profilers are stopped together the spans are equal, and only the device work shows the tail.
RolloutTimes measure_rollout(const Timeline& timeline, const StageRun& stage_run) {
  RolloutTimes by_span = rollout_times_of(timeline, stage_run, false);
  if (by_span.has_tail || !std::ranges::all_of(stage_run.worker_runs, &WorkerRun::has_device_data))
    return by_span;
  const RolloutTimes by_work = rollout_times_of(timeline, stage_run, true);
  return by_work.has_tail && at_least(by_work.spread.max - by_work.spread.p50, 0.05, by_span.spread.max)
             ? by_work
             : by_span;
}

Nanos tail_of(const RolloutTimes& rollout) { return rollout.spread.max - rollout.spread.p50; }

Evidence evidence_of(const RolloutTimes& rollout) {
  return {rollout.last->extent.interval(), rollout.stage_run->stage, rollout.last->worker};
}

// Only the worker itself, where rollout has no replicas.
std::vector<std::uint32_t> workers_of_replica(const Timeline& timeline, std::uint32_t member) {
  const auto replica = timeline.workers[member].replica;
  std::vector<std::uint32_t> workers;
  for (std::uint32_t worker = 0; worker < timeline.workers.size(); ++worker) {
    if (worker == member || (replica && timeline.workers[worker].replica == replica))
      workers.push_back(worker);
  }
  return workers;
}

BarChart tail_proof(const Timeline& timeline, const RolloutTimes& rollout, std::string_view unit) {
  std::vector<BarChart::Bar> bars;
  bars.reserve(rollout.replica_runs.size());
  for (const ReplicaRun& one : rollout.replica_runs) {
    bars.push_back(time_bar(fmt::format("{} {}", unit, one.number), one.duration, one.longest == rollout.last,
                            rollout.spread.max - one.duration));
  }
  return {fmt::format("Rollout of each {}{}", unit,
                      timeline.steps.size() > 1 ? fmt::format(" in step {}", rollout.spread.step) : ""),
          rollout.by_device_work ? "first to last device work" : "running", "waiting for the last",
          telling_bars(std::move(bars), unit)};
}

TimelineFinding tail_finding(const Timeline& timeline, const std::vector<RolloutTimes*>& rollouts,
                             std::size_t step_count) {
  const RolloutTimes& worst =
      **std::ranges::max_element(rollouts, {}, [](const RolloutTimes* rollout) { return tail_of(*rollout); });
  const Worker& worker = timeline.workers[worst.last->worker];
  Nanos cost = 0;
  Nanos waiting = 0;
  std::vector<std::int64_t> steps;
  for (const RolloutTimes* rollout : rollouts) {
    cost += tail_of(*rollout);
    waiting += rollout->spread.waiting;
    steps.push_back(rollout->spread.step);
  }
  const std::string_view unit = worker.replica ? "replica" : "rank";
  const Evidence evidence = evidence_of(worst);
  return {
      {.kind = &finding_kinds::kLongTail,
       .message = fmt::format(
           "Rollout waits for {} {} {}: it {} {} against the median {}'s {}{}, which costs {} and leaves "
           "the others idle for {} of device time.",
           unit, worker.replica.value_or(worker.rank.value_or(0)), in_steps(steps, step_count),
           worst.by_device_work ? "keeps its devices at work for" : "runs", human_duration(worst.spread.max),
           unit, human_duration(worst.spread.p50),
           steps.size() > 1 ? fmt::format(" (step {})", worst.spread.step) : "", human_duration(cost),
           human_duration(waiting)),
       .cost = cost,
       .stage = timeline.stages[worst.stage_run->stage].name,
       .rank = worker.replica ? std::nullopt : worker.rank,
       .replica = worker.replica,
       .advice =
           "Let training go on while the longest answers finish, with trainer.v1.trainer_mode=colocate_async "
           "or separate_async; if it is always the same replica, check its devices first."},
      evidence,
      workers_of_replica(timeline, evidence.worker.value_or(0)),
      {.steps = steps},
      tail_proof(timeline, worst, unit)};
}

Answer tail_answer(const Timeline& timeline, const std::vector<RolloutTimes>& rollouts) {
  Answer answer{"tail", "Is rollout bound by a tail?"};
  const bool any = std::ranges::any_of(rollouts, &RolloutTimes::has_tail);
  const RolloutTimes& worst = *std::ranges::max_element(rollouts, {}, [](const RolloutTimes& rollout) {
    return std::pair(rollout.has_tail, tail_of(rollout));
  });
  Nanos waiting = 0;
  for (const RolloutTimes& rollout : rollouts) {
    waiting += rollout.spread.waiting;
    if (rollout.has_tail) answer.cost = answer.cost.value_or(0) + tail_of(rollout);
  }
  answer.message = fmt::format(
      "{}: {} take p50 {}, p90 {} and max {} in step {}{}, and devices wait {} in all for the last.",
      any ? "Yes" : "No",
      counted(worst.spread.replicas, timeline.workers[worst.last->worker].replica ? "replica" : "rank"),
      human_duration(worst.spread.p50), human_duration(worst.spread.p90), human_duration(worst.spread.max),
      worst.spread.step, rollouts.size() > 1 ? ", the most uneven" : "", human_duration(waiting));
  answer.evidence = evidence_of(worst);
  return answer;
}

bool tail_is_significant(const std::vector<RolloutTimes*>& rollouts, double deviation) {
  std::vector<double> shares;
  bool certain = false;
  for (const RolloutTimes* rollout : rollouts) {
    shares.push_back(static_cast<double>(tail_of(*rollout)) /
                     static_cast<double>(std::max<Nanos>(rollout->spread.p50, 1)));
    certain = certain || exceeds(rollout->spread, kCertainTailShare);
  }
  return certain || beyond_noise(shares, deviation, kCertainTailShare);
}

}  // namespace

void diagnose_rollout_tail(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  std::vector<RolloutTimes> rollouts;
  std::set<std::int64_t> steps;
  StepNoise noise;
  for (const StageRun& stage_run : context.stage_runs) {
    const RolloutTimes rollout = stage_run.is_rollout ? measure_rollout(timeline, stage_run) : RolloutTimes{};
    if (rollout.spread.replicas > 0) context.diagnosis.rollouts.push_back(rollout.spread);
    if (rollout.spread.replicas < 2) continue;
    for (const ReplicaRun& one : rollout.replica_runs)
      noise.add(stage_run.stage, one.number, one.duration, rollout.spread.p50);
    rollouts.push_back(rollout);
    steps.insert(stage_run.step);
  }

  std::map<std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>, std::vector<RolloutTimes*>>
      by_culprit;
  for (RolloutTimes& rollout : rollouts) {
    const Worker& last = timeline.workers[rollout.last->worker];
    if (rollout.has_tail)
      by_culprit[{last.replica, last.replica ? std::nullopt : last.rank}].push_back(&rollout);
  }
  const double deviation = noise.deviation();
  for (const auto& [culprit, own] : by_culprit) {
    const bool is_culprit = tail_is_significant(own, deviation);
    if (is_culprit) context.diagnosis.findings.push_back(tail_finding(timeline, own, steps.size()));
    for (RolloutTimes* rollout : own) {
      rollout->has_tail = is_culprit;
      // In a whole capture, the time after the last work is not idle in the first place.
      if (rollout->by_device_work && rollout->last->spans.front()->source != SpanSource::Capture)
        context.explained_idle[rollout->stage_run->stage] += tail_of(*rollout);
    }
  }
  if (!rollouts.empty()) context.diagnosis.answers.push_back(tail_answer(timeline, rollouts));
}

}  // namespace rlinsight
