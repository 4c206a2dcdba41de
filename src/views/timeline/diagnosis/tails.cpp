// Rollout ends when its last replica does. Replicas are compared by how long they ran, never by their clocks.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "noise.h"
#include "questions.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kTailShare = 0.25;
constexpr double kCertainTailShare = 0.50;

// A rollout replica. Where rollout runs on the training ranks, each rank stands for one.
struct Generator {
  const Turn* longest = nullptr;
  Nanos duration = 0;
  std::int64_t number = 0;
  Nanos ranks = 0;
  bool whole = true;
};

std::vector<Generator> generators_of(const Timeline& timeline, const Round& round, bool by_device_work) {
  std::map<std::pair<bool, std::int64_t>, Generator> by_name;
  for (const Turn& turn : round.turns) {
    const Worker& worker = timeline.workers[turn.worker];
    if (!worker.replica && !worker.rank) continue;
    Generator& generator =
        by_name[{worker.replica.has_value(), worker.replica.value_or(worker.rank.value_or(0))}];
    const Nanos duration = by_device_work ? turn.window : turn.split.duration;
    if (generator.longest == nullptr || duration > generator.duration) {
      generator.longest = &turn;
      generator.duration = duration;
    }
    generator.number = worker.replica.value_or(worker.rank.value_or(0));
    ++generator.ranks;
    generator.whole = generator.whole && turn.whole;
  }
  const bool has_replicas = !by_name.empty() && by_name.rbegin()->first.first;
  std::vector<Generator> generators;
  for (const auto& [name, generator] : by_name) {
    // One that lost a file would look fast, and so make another look slow.
    if (generator.whole && name.first == has_replicas) generators.push_back(generator);
  }
  return generators;
}

struct Race {
  const Round* round = nullptr;
  RolloutSpread spread;
  const Turn* last = nullptr;
  bool has_tail = false;
  bool by_device_work = false;
  std::vector<Generator> generators;
};

// Whether the last replica ran this share longer than the median one, or than the other of two.
bool exceeds(const RolloutSpread& spread, double share) {
  const Nanos typical = spread.replicas == 2 ? 2 * spread.p50 - spread.max : spread.p50;
  return at_least(spread.max - typical, share, typical);
}

Race race_of(const Timeline& timeline, const Round& round, bool by_device_work) {
  const std::vector<Generator> generators = generators_of(timeline, round, by_device_work);
  if (generators.empty()) return {};
  std::vector<Nanos> durations(generators.size());
  std::ranges::transform(generators, durations.begin(), &Generator::duration);
  const Generator& last = *std::ranges::max_element(generators, {}, &Generator::duration);
  RolloutSpread spread{round.step, generators.size(), median(durations), percentile(durations, 90),
                       last.duration};
  for (const Generator& one : generators) spread.waiting += (last.duration - one.duration) * one.ranks;

  const bool has_tail = spread.max - spread.p50 >= kSmallestCost && exceeds(spread, kTailShare);
  return {&round, spread, last.longest, has_tail, by_device_work, generators};
}

// When all profilers are stopped together the spans are equal, and only the device work shows the tail.
Race telling_race(const Timeline& timeline, const Round& round) {
  Race by_span = race_of(timeline, round, false);
  if (by_span.has_tail || !std::ranges::all_of(round.turns, &Turn::has_device_data)) return by_span;
  const Race by_work = race_of(timeline, round, true);
  return by_work.has_tail && at_least(by_work.spread.max - by_work.spread.p50, 0.05, by_span.spread.max)
             ? by_work
             : by_span;
}

Nanos tail_of(const Race& race) { return race.spread.max - race.spread.p50; }

Evidence evidence_of(const Race& race) {
  return {race.last->extent.interval(), race.round->stage, race.last->worker};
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

TimelineFinding tail_finding(const Timeline& timeline, const std::vector<Race*>& races, std::size_t rounds) {
  const Race& worst = **std::ranges::max_element(races, {}, [](const Race* race) { return tail_of(*race); });
  const Worker& worker = timeline.workers[worst.last->worker];
  Nanos cost = 0;
  Nanos waiting = 0;
  std::vector<std::int64_t> steps;
  for (const Race* race : races) {
    cost += tail_of(*race);
    waiting += race->spread.waiting;
    steps.push_back(race->spread.step);
  }
  const std::string_view unit = worker.replica ? "replica" : "rank";
  const Evidence evidence = evidence_of(worst);
  return {{.kind = &finding_kinds::kLongTail,
           .message = fmt::format(
               "Rollout waits for {} {} {}: it {} {} against the median {}'s {}{}, which costs {} and leaves "
               "the others idle for {} of device time.",
               unit, worker.replica.value_or(worker.rank.value_or(0)), in_steps(steps, rounds),
               worst.by_device_work ? "keeps its devices at work for" : "runs",
               human_duration(worst.spread.max), unit, human_duration(worst.spread.p50),
               steps.size() > 1 ? fmt::format(" (step {})", worst.spread.step) : "", human_duration(cost),
               human_duration(waiting)),
           .cost = cost,
           .stage = timeline.stages[worst.round->stage].name,
           .rank = worker.replica ? std::nullopt : worker.rank,
           .replica = worker.replica},
          evidence,
          workers_of_replica(timeline, evidence.worker.value_or(0))};
}

Answer tail_answer(const Timeline& timeline, const std::vector<Race>& races) {
  Answer answer{"tail", "Is rollout bound by a tail?", "Unknown: no step has the rollout of two replicas."};
  if (races.empty()) return answer;
  const bool any = std::ranges::any_of(races, &Race::has_tail);
  const Race& worst = *std::ranges::max_element(
      races, {}, [](const Race& race) { return std::pair(race.has_tail, tail_of(race)); });
  Nanos waiting = 0;
  for (const Race& race : races) {
    waiting += race.spread.waiting;
    if (race.has_tail) answer.cost = answer.cost.value_or(0) + tail_of(race);
  }
  answer.message = fmt::format(
      "{}: {} take p50 {}, p90 {} and max {} in step {}{}, and devices wait {} in all for the last.",
      any ? "Yes" : "No",
      counted(worst.spread.replicas, timeline.workers[worst.last->worker].replica ? "replica" : "rank"),
      human_duration(worst.spread.p50), human_duration(worst.spread.p90), human_duration(worst.spread.max),
      worst.spread.step, races.size() > 1 ? ", the most uneven" : "", human_duration(waiting));
  answer.evidence = evidence_of(worst);
  return answer;
}

bool is_more_than_luck(const std::vector<Race*>& races, double deviation) {
  std::vector<double> shares;
  bool certain = false;
  for (const Race* race : races) {
    shares.push_back(static_cast<double>(tail_of(*race)) /
                     static_cast<double>(std::max<Nanos>(race->spread.p50, 1)));
    certain = certain || exceeds(race->spread, kCertainTailShare);
  }
  return certain || beyond_noise(shares, deviation, kCertainTailShare);
}

}  // namespace

void ask_tail(Inquiry& inquiry) {
  const Timeline& timeline = inquiry.timeline;
  std::vector<Race> races;
  std::set<std::int64_t> steps;
  StepNoise noise;
  for (const Round& round : inquiry.rounds) {
    const Race race = round.is_rollout ? telling_race(timeline, round) : Race{};
    if (race.spread.replicas > 0) inquiry.diagnosis.rollouts.push_back(race.spread);
    if (race.spread.replicas < 2) continue;
    for (const Generator& one : race.generators)
      noise.add(round.stage, one.number, one.duration, race.spread.p50);
    races.push_back(race);
    steps.insert(round.step);
  }

  std::map<std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>, std::vector<Race*>>
      by_culprit;
  for (Race& race : races) {
    const Worker& last = timeline.workers[race.last->worker];
    if (race.has_tail) by_culprit[{last.replica, last.replica ? std::nullopt : last.rank}].push_back(&race);
  }
  const double deviation = noise.deviation();
  for (const auto& [culprit, own] : by_culprit) {
    const bool is_culprit = is_more_than_luck(own, deviation);
    if (is_culprit) inquiry.diagnosis.findings.push_back(tail_finding(timeline, own, steps.size()));
    for (Race* race : own) {
      race->has_tail = is_culprit;
      if (race->by_device_work) inquiry.explained_idle[race->round->stage] += tail_of(*race);
    }
  }
  inquiry.diagnosis.answers.push_back(tail_answer(timeline, races));
}

}  // namespace rlinsight
