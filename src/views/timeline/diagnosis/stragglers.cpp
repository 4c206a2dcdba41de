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
struct Standout {
  double share;
  Nanos spreads;
};
constexpr Standout kClear{0.10, 2};
constexpr Standout kFaint{0.05, 4};  // counts only if it returns in most steps
constexpr double kShareOfSpan = 0.03;
constexpr double kCertainShare = 0.35;

struct Suspicion {
  const Round* round = nullptr;
  const Turn* turn = nullptr;
  Nanos cost = 0;
  TimeSplit peers;  // medians
  Nanos peer_work = 0;
  bool on_host = false;  // its device idled, where a slow device would have worked
  bool faint = false;
  double share = 0;  // the cost, against the median that it exceeds
};

template <typename Measure>
std::vector<Nanos> measured(const std::vector<const Turn*>& turns, const Measure& measure) {
  std::vector<Nanos> values;
  values.reserve(turns.size());
  for (const Turn* turn : turns) values.push_back(measure(turn->split));
  return values;
}

// The least value of the largest minority that stands clear of the rest.
std::optional<Nanos> standout_floor(std::vector<Nanos> values, Nanos typical, Standout rule,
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

void add_suspicions(const Round& round, const std::vector<const Turn*>& turns, StepNoise& noise,
                    std::vector<Suspicion>& found) {
  const auto work = measured(turns, [](const TimeSplit& split) { return split.work(); });
  const auto waits = measured(turns, [](const TimeSplit& split) { return split.exposed_comm; });
  const auto unwaiting =
      measured(turns, [](const TimeSplit& split) { return split.duration - split.exposed_comm; });
  const TimeSplit peers{
      .duration = median(measured(turns, [](const TimeSplit& split) { return split.duration; })),
      .exposed_comm = median(waits),
      .idle = median(measured(turns, [](const TimeSplit& split) { return split.idle; }))};
  const Nanos peer_work = median(work);
  const Nanos peer_unwaiting = median(unwaiting);
  const Nanos least_wait = std::ranges::min(waits);
  const Nanos least =
      std::max(kSmallestCost, static_cast<Nanos>(kShareOfSpan * static_cast<double>(peers.duration)));
  const auto clear = standout_floor(work, peer_work, kClear, least);
  const auto faint = turns.size() >= 4 ? standout_floor(work, peer_work, kFaint, least) : std::nullopt;
  const auto host = standout_floor(unwaiting, peer_unwaiting, kClear, least);

  for (std::size_t i = 0; i < turns.size(); ++i) {
    noise.add(round.stage, turns[i]->worker, work[i], peer_work);
    const Nanos extra_work = work[i] - peer_work;
    const Nanos extra_time = unwaiting[i] - peer_unwaiting;
    const Nanos less_wait = peers.exposed_comm - waits[i];
    const bool is_clear = clear && work[i] >= *clear;
    const bool works_longer = is_clear || (faint && work[i] >= *faint);
    // A longer span alone is the profiler starting early. A slow host also makes the peers wait.
    const bool idles_longer =
        host && unwaiting[i] >= *host && 2 * less_wait >= extra_time && 2 * extra_work < extra_time;
    const Nanos cost = idles_longer ? std::min(extra_time, less_wait) : extra_work;
    // One that waits for a slower one still holds nobody up.
    if ((works_longer || idles_longer) && cost > 0 && waits[i] - least_wait <= cost) {
      const double share = static_cast<double>(cost) /
                           static_cast<double>(std::max<Nanos>(idles_longer ? peer_unwaiting : peer_work, 1));
      found.push_back(
          {&round, turns[i], cost, peers, peer_work, idles_longer, !is_clear && !idles_longer, share});
    }
  }
}

Nanos cost_of(const std::vector<Suspicion>& suspicions) {
  return std::accumulate(suspicions.begin(), suspicions.end(), Nanos{0},
                         [](Nanos sum, const Suspicion& one) { return sum + one.cost; });
}

TimelineFinding straggler_finding(const Timeline& timeline, const std::vector<Suspicion>& suspicions,
                                  std::size_t rounds) {
  const Suspicion& worst = *std::ranges::max_element(suspicions, {}, &Suspicion::cost);
  const Worker& worker = timeline.workers[worst.turn->worker];
  const std::string& stage = timeline.stages[worst.round->stage].name;
  std::vector<std::int64_t> steps;
  steps.reserve(suspicions.size());
  for (const Suspicion& one : suspicions) steps.push_back(one.round->step);

  const TimeSplit& own = worst.turn->split;
  std::string evidence = worst.on_host
                             ? fmt::format("its device idles {} for its host against the median rank's {}",
                                           human_duration(own.idle), human_duration(worst.peers.idle))
                             : fmt::format("it works {} against the median rank's {}",
                                           human_duration(own.work()), human_duration(worst.peer_work));
  if (worst.peers.exposed_comm > own.exposed_comm) {
    evidence += fmt::format(" and waits {} in collectives against {}", human_duration(own.exposed_comm),
                            human_duration(worst.peers.exposed_comm));
  }
  if (steps.size() > 1) evidence += fmt::format(" (step {})", worst.round->step);
  return {{.kind = &finding_kinds::kStraggler,
           .message = fmt::format(
               "{} holds up {} {}: {}; bringing it to the median would save up to {}.",
               worker.rank ? fmt::format("Rank {}", *worker.rank) : "The process with " + worker.label, stage,
               in_steps(steps, rounds), evidence, human_duration(cost_of(suspicions))),
           .cost = cost_of(suspicions),
           .stage = stage,
           .rank = worker.rank},
          Evidence{worst.turn->extent.interval(), worst.round->stage, worst.turn->worker},
          {worst.turn->worker}};
}

Answer ranks_answer(const Timeline& timeline, const std::vector<TimelineFinding>& stragglers,
                    const std::map<const Round*, Nanos>& delays, bool compared) {
  Answer answer{"ranks", "Which rank holds the others up?"};
  if (stragglers.empty()) {
    answer.message = compared ? "None: in no training stage does one rank work clearly longer than its peers."
                              : "Unknown: no training stage has device activity from two comparable ranks.";
    return answer;
  }
  std::set<std::uint32_t> culprits;
  std::set<std::int64_t> ranks;
  std::set<std::string> stages;
  for (const TimelineFinding& one : stragglers) {
    culprits.insert(*one.evidence->worker);
    if (one.rank) ranks.insert(*one.rank);
    stages.insert(*one.stage);
  }
  // Two slow ranks delay a step once, not twice.
  Nanos cost = 0;
  for (const auto& [round, delay] : delays) cost += delay;
  const TimelineFinding& worst = *std::ranges::max_element(stragglers, {}, &Finding::cost);
  const std::string& label = timeline.workers[*worst.evidence->worker].label;
  const std::string several = ranks.size() == culprits.size()
                                  ? "Ranks " + shortened(number_ranges({ranks.begin(), ranks.end()}), 40)
                                  : counted(culprits.size(), "worker");
  answer.message = fmt::format("{}, in {}, at a cost of {}.",
                               culprits.size() == 1 ? "Only " + label : several + ", most of all " + label,
                               stages.size() == 1 ? *stages.begin() : counted(stages.size(), "stage"),
                               human_duration(cost));
  answer.cost = cost;
  answer.evidence = worst.evidence;
  return answer;
}

}  // namespace

void ask_ranks(Inquiry& inquiry) {
  StepNoise noise;
  std::vector<Suspicion> suspicions;
  std::map<std::uint32_t, std::set<std::int64_t>> steps_compared;  // by stage
  for (const Round& round : inquiry.rounds) {
    if (round.is_rollout) continue;
    for (const auto& peers : peer_groups(inquiry.timeline, round)) {
      if (inquiry.timeline.workers[peers.front()->worker].pool != Pool::Trainer) continue;
      steps_compared[round.stage].insert(round.step);
      add_suspicions(round, peers, noise, suspicions);
    }
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Suspicion>> by_culprit;
  for (const Suspicion& one : suspicions) by_culprit[{one.round->stage, one.turn->worker}].push_back(one);

  const double deviation = noise.deviation();
  std::vector<TimelineFinding> stragglers;
  std::map<const Round*, Nanos> delays;
  for (const auto& [culprit, own] : by_culprit) {
    const std::size_t rounds = steps_compared[culprit.first].size();
    if (std::ranges::all_of(own, &Suspicion::faint) && (own.size() < 2 || 2 * own.size() <= rounds)) continue;
    std::vector<double> shares(own.size());
    std::ranges::transform(own, shares.begin(), &Suspicion::share);
    if (!beyond_noise(shares, deviation, kCertainShare)) continue;
    stragglers.push_back(straggler_finding(inquiry.timeline, own, rounds));
    for (const Suspicion& one : own) delays[one.round] = std::max(delays[one.round], one.cost);
  }
  for (const auto& [round, delay] : delays) inquiry.explained_comm[round->stage] += delay;
  inquiry.diagnosis.answers.push_back(
      ranks_answer(inquiry.timeline, stragglers, delays, !steps_compared.empty()));
  std::ranges::move(stragglers, std::back_inserter(inquiry.diagnosis.findings));
}

}  // namespace rlinsight
