// Tells a straggler from bad luck and from an imbalance. Only durations are compared, never clocks.
#include "late_ranks.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "noise.h"
#include "rlinsight/base/spare_threads.h"

namespace rlinsight {
namespace {

// Shares of the typical rank's work.
constexpr double kFaintShare = 0.05;  // counts among four or more ranks, if it recurs
constexpr double kClearShare = 0.10;
constexpr double kOneOffShare = 0.20;
constexpr double kShareOfSpan = 0.03;

struct StageSamples {
  std::map<std::uint32_t, std::vector<LateStep>> by_worker;  // all steps, late or not
  std::optional<double> deviation;                           // none if too few samples tell it
};

// Without a second step, the spread among the ranks stands in for that between steps.
std::optional<double> deviation_among_ranks(const std::vector<PeerRun>& runs) {
  constexpr std::size_t kFewestRanks = 5;
  constexpr double kMedianPerDeviation = 0.6745;
  std::vector<double> distances;
  for (const PeerRun& run : runs) {
    for (const PeerSample& sample : run.samples) distances.push_back(std::abs(run.share(sample)));
  }
  if (distances.size() < kFewestRanks) return std::nullopt;
  std::ranges::sort(distances);
  return distances[(distances.size() - 1) / 2] / kMedianPerDeviation;
}

StageSamples samples_of(const std::vector<PeerRun>& runs) {
  constexpr std::size_t kFewestChanges = 4;
  StageSamples samples;
  StepNoise noise;
  for (const PeerRun& run : runs) {
    auto next = samples.by_worker.begin();
    for (const PeerSample& sample : run.samples) {
      next = samples.by_worker.try_emplace(next, sample.run->worker);
      (next++)->second.push_back({&run, &sample});
      noise.add(0, sample.run->worker, run.work + sample.value - run.median, run.work);
    }
  }
  if (noise.changes() >= kFewestChanges) samples.deviation = noise.quiet_deviation();
  if (noise.changes() == 0) samples.deviation = deviation_among_ranks(runs);
  return samples;
}

std::vector<LateStep> late_by(const std::vector<LateStep>& steps, double share) {
  std::vector<LateStep> late;
  std::ranges::copy_if(steps, std::back_inserter(late), [&](const LateStep& step) {
    return step.cost() > 0 && step.peers->share(*step.own) >= share &&
           at_least(step.own->excess, kShareOfSpan, step.peers->duration);
  });
  return late;
}

std::vector<LateStep> holding_up(std::vector<LateStep> steps) {
  std::erase_if(steps, [](const LateStep& step) { return !step.own->holds_up; });
  return steps;
}

double mean_share(const std::vector<LateStep>& steps) {
  double sum = 0;
  for (const LateStep& step : steps) sum += step.peers->share(*step.own);
  return sum / static_cast<double>(steps.size());
}

// Among `tries` samples of noise, the largest grows with the logarithm of their number.
bool stands_out(const std::vector<LateStep>& steps, const StageSamples& samples, std::size_t tries,
                double deviations) {
  const double least = deviations + std::log(static_cast<double>(tries)) / 3;
  return mean_share(steps) * std::sqrt(static_cast<double>(steps.size())) >=
         least * samples.deviation.value_or(0);
}

// Among a few ranks, those that take turns at being slow make most of the samples of noise.
bool is_always_far_behind(const std::vector<LateStep>& steps) {
  return steps.size() >= 3 && steps.front().peers->samples.size() <= 8 &&
         late_by(steps, 0.25).size() == steps.size();
}

std::size_t count_steps(const std::vector<LateStep>& steps) {
  std::set<std::int64_t> numbers;
  for (const LateStep& step : steps) numbers.insert(step.peers->stage_run->step);
  return numbers.size();
}

struct Suspects {
  std::vector<Straggler> steady;
  std::vector<Straggler> occasional;  // costliest first
};

Suspects suspects_of(const StageSamples& samples, std::uint32_t stage, Measure measure) {
  Suspects suspects;
  for (const auto& [worker, steps] : samples.by_worker) {
    const bool may_be_faint = steps.size() > 1 && steps.front().peers->samples.size() >= 4;
    const double least = may_be_faint ? kFaintShare : kClearShare;
    std::vector<LateStep> slow = late_by(steps, kFaintShare);
    if (4 * slow.size() >= 3 * steps.size() && 3 * holding_up(slow).size() >= steps.size() &&
        mean_share(steps) >= least &&
        (stands_out(steps, samples, samples.by_worker.size(), 3) || is_always_far_behind(steps))) {
      suspects.steady.push_back({stage, worker, measure, std::move(slow), count_steps(steps)});
      continue;
    }
    std::vector<LateStep> late = holding_up(late_by(steps, kOneOffShare));
    if (!late.empty() && steps.size() > 1 &&
        stands_out(late, samples, samples.by_worker.size() * steps.size(), 4))
      suspects.occasional.push_back({stage, worker, measure, std::move(late), count_steps(steps)});
  }
  // Any host pauses for a moment now and then.
  if (measure == Measure::Host)
    std::erase_if(suspects.occasional, [](const Straggler& one) { return one.cost() < 5 * kMillisecond; });
  std::ranges::stable_sort(suspects.occasional, std::greater(), &Straggler::cost);
  return suspects;
}

bool is_uneven(const Imbalance& imbalance, double share) {
  return !imbalance.slowest.empty() && imbalance.cost >= kSmallestCost &&
         at_least(imbalance.cost, share, imbalance.work) &&
         at_least(imbalance.cost, kShareOfSpan, imbalance.duration);
}

// The costliest, and those that are late in the same steps, as the ranks of its tensor-parallel group are.
std::vector<std::uint32_t> with_first_episode(std::vector<std::uint32_t> workers,
                                              const std::vector<Straggler>& occasional) {
  const auto run_of = [](const LateStep& step) { return step.peers->stage_run; };
  for (const Straggler& one : occasional) {
    if (std::ranges::equal(one.steps, occasional.front().steps, {}, run_of, run_of))
      workers.push_back(one.worker);
  }
  std::ranges::sort(workers);
  return workers;
}

// In most steps a rank stands out, and not always the same.
bool take_turns(const std::vector<Straggler>& occasional) {
  std::set<const StageRun*> all;
  for (const Straggler& one : occasional) {
    for (const LateStep& step : one.steps) all.insert(step.peers->stage_run);
  }
  return !all.empty() && all.size() > occasional.front().steps.size() &&
         4 * all.size() >= 3 * occasional.front().steps_compared;
}

struct Verdict {
  std::vector<Straggler> stragglers;
  std::optional<Imbalance> imbalance;
};

Verdict verdict_on(const std::vector<PeerRun>& runs, std::uint32_t stage, Measure measure) {
  const StageSamples samples = samples_of(runs);
  auto [steady, occasional] = suspects_of(samples, stage, measure);
  std::vector<std::uint32_t> known(steady.size());
  std::ranges::transform(steady, known.begin(), &Straggler::worker);
  Imbalance imbalance = imbalance_of(runs, known);
  const bool is_one_episode =
      !occasional.empty() &&
      !is_uneven(imbalance_of(runs, with_first_episode(known, occasional)), kImbalanceShare / 2);
  const bool is_imbalance =
      (is_uneven(imbalance, kImbalanceShare) && !is_one_episode) ||
      (take_turns(occasional) && !imbalance.slowest.empty() && imbalance.cost >= kSmallestCost);
  if (!is_imbalance) {
    std::ranges::move(occasional, std::back_inserter(steady));
    return {std::move(steady)};
  }
  const auto worker_of = [](const LateStep& step) { return step.own->run->worker; };
  if (imbalance.steps == 1 || std::ranges::adjacent_find(imbalance.slowest, std::not_equal_to(), worker_of) !=
                                  imbalance.slowest.end())
    return {std::move(steady), std::move(imbalance)};
  // The slowest never changes, however noisy the steps are.
  const std::uint32_t worker = worker_of(imbalance.slowest.front());
  steady.push_back(
      {stage, worker, measure, std::move(imbalance.slowest), count_steps(samples.by_worker.at(worker))});
  return {std::move(steady)};
}

// If most ranks are slow, only shapes can tell that from a few that have less to do.
std::vector<Straggler> slow_majority(const DiagnosisContext& context, const std::vector<PeerRun>& runs,
                                     std::uint32_t stage) {
  std::vector<Straggler> slow = suspects_of(samples_of(runs), stage, Measure::Work).steady;
  std::erase_if(slow, [&](const Straggler& one) { return !slow_on_same_operators(context, one.steps); });
  return slow;
}

// One way to compare the ranks of a stage.
struct PeerComparison {
  std::vector<PeerRun> runs;  // the verdict points into these
  Verdict verdict;
};

struct StageComparisons {
  PeerComparison work;
  PeerComparison majority;
  PeerComparison host;
  std::optional<TimelineFinding> between_calls;
};

std::vector<StageComparisons> compare_ranks(const DiagnosisContext& context) {
  std::vector<StageComparisons> stages(context.timeline.stages.size());
  parallel_for_on_spare_threads(stages.size(), [&](std::size_t index) {
    const auto stage = static_cast<std::uint32_t>(index);
    const auto compare = [&](PeerComparison& one, Measure measure) {
      one.runs = peer_runs_of(context, stage, measure);
      one.verdict = verdict_on(one.runs, stage, measure);
    };
    StageComparisons& own = stages[index];
    run_together({[&] { compare(own.work, Measure::Work); },
                  [&] {
                    compare(own.host, Measure::Host);
                    own.between_calls = imbalance_between_calls(context, stage, own.host.runs);
                  },
                  [&] {
                    own.majority.runs = peer_runs_of(context, stage, Measure::Work, Baseline::LowerQuartile);
                    own.majority.verdict = {slow_majority(context, own.majority.runs, stage)};
                  }});
    if (own.majority.verdict.stragglers.size() > own.work.verdict.stragglers.size())
      own.work.verdict = std::move(own.majority.verdict);
  });
  return stages;
}

// Ranks that are 1 s and 2 s late in a step cost it 2 s, not 3 s.
void note_explained(DiagnosisContext& context, const std::vector<Straggler>& stragglers) {
  std::map<const StageRun*, Nanos> delays;
  for (const Straggler& one : stragglers) {
    for (const LateStep& step : one.steps) {
      Nanos& delay = delays[step.peers->stage_run];
      if (step.own->holds_up) delay = std::max(delay, step.own->excess);
      if (one.measure == Measure::Host)
        context.explained_idle[one.stage] +=
            step.own->excess / std::ssize(step.peers->stage_run->worker_runs);
    }
  }
  for (const auto& [stage_run, delay] : delays) context.explained_wait[stage_run->stage] += delay;
}

void add_straggler(std::vector<Straggler>& stragglers, Straggler next) {
  if (next.cost() < kSmallestCost) return;
  const auto same = std::ranges::find_if(
      stragglers, [&](const Straggler& one) { return one.stage == next.stage && one.worker == next.worker; });
  if (same == stragglers.end()) return stragglers.push_back(std::move(next));
  if (next.cost() > same->cost()) *same = std::move(next);
}

}  // namespace

Nanos Straggler::cost() const {
  Nanos sum = 0;
  for (const LateStep& step : steps) sum += step.cost();
  return sum;
}

void find_late_ranks(DiagnosisContext& context) {
  std::vector<StageComparisons> compared = compare_ranks(context);
  std::vector<Straggler> stragglers;
  for (std::uint32_t stage = 0; stage < context.timeline.stages.size(); ++stage) {
    std::optional<TimelineFinding> imbalance;
    Nanos explained = context.explained_wait[stage];
    for (const Measure measure : {Measure::Work, Measure::Host}) {
      Verdict& verdict = (measure == Measure::Work ? compared[stage].work : compared[stage].host).verdict;
      for (Straggler& one : verdict.stragglers) {
        explained = std::max(explained, one.cost());
        add_straggler(stragglers, std::move(one));
      }
      if (verdict.imbalance && (!imbalance || verdict.imbalance->cost > imbalance->cost))
        imbalance = imbalance_finding(context, stage, measure, *verdict.imbalance);
    }
    if (imbalance) explained += imbalance->cost.value_or(0);
    // Where calls overlap compute, any lateness looks like more work at the later ones.
    if (auto& larger = compared[stage].between_calls; larger && larger->cost >= 3 * explained)
      imbalance = std::move(larger);
    if (!imbalance) continue;
    context.explained_wait[stage] += imbalance->cost.value_or(0);
    context.diagnosis.findings.push_back(std::move(*imbalance));
  }
  note_explained(context, stragglers);
  std::ranges::move(straggler_findings(context, stragglers), std::back_inserter(context.diagnosis.findings));
}

}  // namespace rlinsight
