// Ranks that share collectives have equally long spans, so the one that holds the others up shows in how the
// span divides: it works longest and waits least. Only durations are compared, never clocks.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "../findings.h"
#include "noise.h"
#include "questions.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// An excess counts when it is this share of the peers' median, and this many times the peers' own spread.
struct OutlierRule {
  double share;
  Nanos spreads;
};
constexpr OutlierRule kClear{0.10, 2};
constexpr OutlierRule kFaint{0.05, 4};  // counts only if it recurs in most steps
constexpr const char* kRanksQuestion = "Which rank holds the others up?";
constexpr double kShareOfSpan = 0.03;
constexpr double kCertainShare = 0.35;

struct SlowRun {
  const StageRun* stage_run = nullptr;
  const WorkerRun* run = nullptr;
  Nanos cost = 0;
  TimeSplit peers;  // medians
  Nanos peer_work = 0;
  bool on_host = false;  // its device idled, where a slow device would have worked
  bool faint = false;
  double share = 0;  // the cost, against the median that it exceeds
};

template <typename Measure>
std::vector<Nanos> measured(const std::vector<const WorkerRun*>& worker_runs, const Measure& measure) {
  std::vector<Nanos> values;
  values.reserve(worker_runs.size());
  for (const WorkerRun* run : worker_runs) values.push_back(measure(run->split));
  return values;
}

// The smallest value that is an outlier, if any is. At most half of the values can be outliers: for 10, 10,
// 11, 11, 15, 16 it is 15.
std::optional<Nanos> outlier_threshold(std::vector<Nanos> values, Nanos typical, OutlierRule rule,
                                       Nanos least_excess) {
  std::ranges::sort(values);
  for (std::size_t rest = (values.size() + 1) / 2; rest < values.size(); ++rest) {
    const Nanos middle = (values[(rest - 1) / 2] + values[rest / 2]) / 2;
    const Nanos spread = std::max(values[rest - 1] - middle, middle - values[rest / 4]);
    const Nanos excess = values[rest] - middle;
    if (excess >= least_excess && at_least(excess, rule.share, typical) && excess >= rule.spreads * spread)
      return values[rest];
  }
  return std::nullopt;
}

void add_slow_runs(const StageRun& stage_run, const std::vector<const WorkerRun*>& worker_runs,
                   StepNoise& noise, std::vector<SlowRun>& found) {
  const auto work = measured(worker_runs, [](const TimeSplit& split) { return split.work(); });
  const auto waits = measured(worker_runs, [](const TimeSplit& split) { return split.exposed_comm; });
  const auto outside_comm =
      measured(worker_runs, [](const TimeSplit& split) { return split.duration - split.exposed_comm; });
  const TimeSplit peers{
      .duration = median(measured(worker_runs, [](const TimeSplit& split) { return split.duration; })),
      .exposed_comm = median(waits),
      .idle = median(measured(worker_runs, [](const TimeSplit& split) { return split.idle; }))};
  const Nanos peer_work = median(work);
  const Nanos peer_outside_comm = median(outside_comm);
  const Nanos least_wait = std::ranges::min(waits);
  const Nanos least =
      std::max(kSmallestCost, static_cast<Nanos>(kShareOfSpan * static_cast<double>(peers.duration)));
  const auto clear = outlier_threshold(work, peer_work, kClear, least);
  const auto faint =
      worker_runs.size() >= 4 ? outlier_threshold(work, peer_work, kFaint, least) : std::nullopt;
  const auto host = outlier_threshold(outside_comm, peer_outside_comm, kClear, least);

  for (std::size_t i = 0; i < worker_runs.size(); ++i) {
    noise.add(stage_run.stage, worker_runs[i]->worker, work[i], peer_work);
    const Nanos extra_work = work[i] - peer_work;
    const Nanos extra_time = outside_comm[i] - peer_outside_comm;
    const Nanos less_wait = peers.exposed_comm - waits[i];
    const bool is_clear = clear && work[i] >= *clear;
    const bool works_longer = is_clear || (faint && work[i] >= *faint);
    // A slow host shows as more idle time here and more waiting on the peers. A longer span without that
    // waiting only means that the profiler started early.
    const bool idles_longer =
        host && outside_comm[i] >= *host && 2 * less_wait >= extra_time && 2 * extra_work < extra_time;
    const Nanos cost = idles_longer ? std::min(extra_time, less_wait) : extra_work;
    // A slow rank that itself waits for an even slower one is not what delays the step.
    if ((works_longer || idles_longer) && cost > 0 && waits[i] - least_wait <= cost) {
      const double share = static_cast<double>(cost) / static_cast<double>(std::max<Nanos>(
                                                           idles_longer ? peer_outside_comm : peer_work, 1));
      found.push_back({&stage_run, worker_runs[i], cost, peers, peer_work, idles_longer,
                       !is_clear && !idles_longer, share});
    }
  }
}

Nanos cost_of(const std::vector<SlowRun>& slow_runs) {
  return std::accumulate(slow_runs.begin(), slow_runs.end(), Nanos{0},
                         [](Nanos sum, const SlowRun& one) { return sum + one.cost; });
}

TimelineFinding straggler_finding(const Timeline& timeline, const std::vector<SlowRun>& slow_runs,
                                  std::size_t step_count) {
  const SlowRun& worst = *std::ranges::max_element(slow_runs, {}, &SlowRun::cost);
  const Worker& worker = timeline.workers[worst.run->worker];
  const std::string& stage = timeline.stages[worst.stage_run->stage].name;
  std::vector<std::int64_t> steps;
  steps.reserve(slow_runs.size());
  for (const SlowRun& one : slow_runs) steps.push_back(one.stage_run->step);

  const TimeSplit& own = worst.run->split;
  std::string evidence = worst.on_host
                             ? fmt::format("its device idles {} for its host against the median rank's {}",
                                           human_duration(own.idle), human_duration(worst.peers.idle))
                             : fmt::format("it works {} against the median rank's {}",
                                           human_duration(own.work()), human_duration(worst.peer_work));
  if (worst.peers.exposed_comm > own.exposed_comm) {
    evidence += fmt::format(" and waits {} in collectives against {}", human_duration(own.exposed_comm),
                            human_duration(worst.peers.exposed_comm));
  }
  if (steps.size() > 1) evidence += fmt::format(" (step {})", worst.stage_run->step);
  return {{.kind = &finding_kinds::kStraggler,
           .message = fmt::format("{} holds up {} {}: {}; bringing it to the median would save up to {}.",
                                  worker.label.starts_with("rank")
                                      ? capitalised(worker.label)
                                      : (worker.rank ? "The " : "The process with ") + worker.label,
                                  timeline.is_plain() ? "the others" : stage, in_steps(steps, step_count),
                                  evidence, human_duration(cost_of(slow_runs))),
           .cost = cost_of(slow_runs),
           .stage = stage,
           .rank = worker.rank},
          Evidence{worst.run->extent.interval(), worst.stage_run->stage, worst.run->worker},
          {worst.run->worker}};
}

// Ranks that work equally long can still arrive apart, which shows in how long they are in collectives.
Answer answer_without_straggler(const Timeline& timeline, const std::map<std::uint32_t, TimeSplit>& totals) {
  const auto waiting = [](const auto& entry) { return entry.second.exposed_comm; };
  const auto [least, most] = std::ranges::minmax_element(totals, {}, waiting);
  const Nanos difference = waiting(*most) - waiting(*least);
  if (difference < kSmallestCost || !at_least(difference, 0.10, most->second.duration))
    return {"ranks", kRanksQuestion, "None works clearly longer than its peers."};
  return {"ranks", kRanksQuestion,
          fmt::format("None works clearly longer than its peers, but their exposed communication differs: "
                      "from {} on {} to {} on {}.",
                      human_duration(waiting(*least)), timeline.workers[least->first].label,
                      human_duration(waiting(*most)), timeline.workers[most->first].label)};
}

Answer ranks_answer(const Timeline& timeline, const std::vector<TimelineFinding>& stragglers,
                    const std::map<const StageRun*, Nanos>& delays) {
  Answer answer{"ranks", kRanksQuestion};

  std::set<std::uint32_t> culprits;
  std::set<std::int64_t> ranks;
  std::set<std::string> stages;
  for (const TimelineFinding& one : stragglers) {
    culprits.insert(*one.evidence->worker);
    if (one.rank) ranks.insert(*one.rank);
    stages.insert(*one.stage);
  }
  // The cost of a step is its largest delay: ranks that are 1 s and 2 s slow cost 2 s, not 3 s.
  Nanos cost = 0;
  for (const auto& [stage_run, delay] : delays) cost += delay;
  const TimelineFinding& worst = *std::ranges::max_element(stragglers, {}, &Finding::cost);
  const std::string& label = timeline.workers[*worst.evidence->worker].label;
  const std::string several = ranks.size() == culprits.size()
                                  ? "Ranks " + shortened(number_ranges({ranks.begin(), ranks.end()}), 40)
                                  : counted(culprits.size(), "worker");
  answer.message = fmt::format(
      "{}{}, at a cost of {}.", culprits.size() == 1 ? "Only " + label : several + ", most of all " + label,
      timeline.is_plain()
          ? ""
          : ", in " + (stages.size() == 1 ? *stages.begin() : counted(stages.size(), "stage")),
      human_duration(cost));
  answer.cost = cost;
  answer.evidence = worst.evidence;
  return answer;
}

}  // namespace

void diagnose_stragglers(DiagnosisContext& context) {
  StepNoise noise;
  std::vector<SlowRun> slow_runs;
  std::map<std::uint32_t, TimeSplit> totals;                       // by worker
  std::map<std::uint32_t, std::set<std::int64_t>> steps_compared;  // by stage
  for (const StageRun& stage_run : context.stage_runs) {
    if (stage_run.is_rollout) continue;
    for (const auto& peers : peer_groups(context.timeline, stage_run)) {
      if (context.timeline.workers[peers.front()->worker].pool != Pool::Trainer) continue;
      steps_compared[stage_run.stage].insert(stage_run.step);
      add_slow_runs(stage_run, peers, noise, slow_runs);
      for (const WorkerRun* run : peers) add_to(totals[run->worker], run->split);
    }
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<SlowRun>> by_culprit;
  for (const SlowRun& one : slow_runs) by_culprit[{one.stage_run->stage, one.run->worker}].push_back(one);

  const double deviation = noise.deviation();
  std::vector<TimelineFinding> stragglers;
  std::map<const StageRun*, Nanos> delays;
  for (const auto& [culprit, own] : by_culprit) {
    const std::size_t step_count = steps_compared[culprit.first].size();
    if (std::ranges::all_of(own, &SlowRun::faint) && (own.size() < 2 || 2 * own.size() <= step_count))
      continue;
    std::vector<double> shares(own.size());
    std::ranges::transform(own, shares.begin(), &SlowRun::share);
    if (!beyond_noise(shares, deviation, kCertainShare)) continue;
    stragglers.push_back(straggler_finding(context.timeline, own, step_count));
    for (const SlowRun& one : own) delays[one.stage_run] = std::max(delays[one.stage_run], one.cost);
  }
  for (const auto& [stage_run, delay] : delays) context.explained_comm[stage_run->stage] += delay;
  if (totals.empty()) return;
  context.diagnosis.answers.push_back(stragglers.empty()
                                          ? answer_without_straggler(context.timeline, totals)
                                          : ranks_answer(context.timeline, stragglers, delays));
  std::ranges::move(stragglers, std::back_inserter(context.diagnosis.findings));
}

}  // namespace rlinsight
