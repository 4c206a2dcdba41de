// Peers that wait for a slowest rank which changes, as uneven sequences make them.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "extra_work.h"
#include "late_ranks.h"
#include "proofs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct UnevenStep {
  LateStep slowest;
  Nanos cost = 0;
  Nanos work = 0;
};

UnevenStep uneven_step_of(const PeerRun& run, const std::vector<std::uint32_t>& left_out) {
  const PeerSample* slowest = nullptr;
  Nanos sum = 0;
  Nanos count = 0;
  for (const PeerSample& sample : run.samples) {
    if (std::ranges::binary_search(left_out, sample.run->worker)) continue;
    if (slowest == nullptr || sample.value > slowest->value) slowest = &sample;
    sum += sample.value;
    ++count;
  }
  if (slowest == nullptr || !slowest->holds_up) return {{&run, nullptr}, 0, run.work};
  return {{&run, slowest}, slowest->value - sum / count, run.work};
}

std::string where_uneven(const Timeline& timeline, std::uint32_t stage) {
  return in_stage(timeline, stage_words(timeline, stage), "the ranks");
}

std::string who_is_slowest(const Timeline& timeline, const Imbalance& imbalance) {
  std::set<std::uint32_t> workers;
  for (const LateStep& step : imbalance.slowest) workers.insert(step.own->run->worker);
  if (workers.size() > 1) {
    return fmt::format("the slowest, which changes ({} in {})", counted(workers.size(), "different rank"),
                       counted(imbalance.slowest.size(), "step"));
  }
  return fmt::format("the slowest, {}; one step cannot show whether that changes",
                     workers_words(timeline, {*workers.begin()}));
}

BarChart imbalance_proof(const Timeline& timeline, const Imbalance& imbalance, Measure measure) {
  if (imbalance.slowest.size() == 1) {
    const LateStep& only = imbalance.slowest.front();
    BarChart chart = peer_bars(timeline, *only.peers, measure, {only.own->run->worker}, "the peer ranks");
    chart.bars = telling_bars(std::move(chart.bars), "rank");
    return chart;
  }
  BarChart chart{
      fmt::format("{} of the slowest rank, in {}",
                  measure == Measure::Work ? "Device work" : "Time lost on the host",
                  imbalance.slowest.size() > kMostBars ? fmt::format("the {} most uneven steps", kMostBars)
                                                       : "each uneven step"),
      "the median rank", "what the slowest adds"};
  std::vector<LateStep> steps = imbalance.slowest;
  std::ranges::stable_sort(steps, std::greater(), &LateStep::cost);
  steps.resize(std::min(steps.size(), kMostBars));
  for (const LateStep& step : steps) {
    const Nanos usual = step.own->value - step.own->excess;
    chart.bars.push_back(time_bar(fmt::format("step {}: {}", step.peers->stage_run->step,
                                              timeline.workers[step.own->run->worker].label),
                                  usual, &step == steps.data(), step.own->excess));
    chart.bars.back().text += " + " + human_duration(step.own->excess);
  }
  return chart;
}

BarChart turns_proof(const Timeline& timeline, const std::map<std::uint32_t, Nanos>& caused) {
  std::vector<BarChart::Bar> bars;
  bars.reserve(caused.size());
  for (const auto& [worker, time] : caused) bars.push_back(time_bar(timeline.workers[worker].label, time));
  return {.title = "How long the other ranks together wait for each rank's work, in all steps",
          .bars = telling_bars(std::move(bars), "rank")};
}

}  // namespace

// Of a step's pipeline stages, the most uneven one counts.
Imbalance imbalance_of(const std::vector<PeerRun>& runs, const std::vector<std::uint32_t>& left_out) {
  std::map<const StageRun*, UnevenStep> steps;
  for (const PeerRun& run : runs) {
    const UnevenStep own = uneven_step_of(run, left_out);
    const auto [entry, is_new] = steps.try_emplace(run.stage_run, own);
    if (std::pair(own.cost, own.work) > std::pair(entry->second.cost, entry->second.work))
      entry->second = own;
  }
  Imbalance imbalance{.steps = steps.size()};
  for (const auto& [stage_run, step] : steps) {
    imbalance.cost += step.cost;
    imbalance.work += step.work;
    imbalance.duration += step.slowest.peers->duration;
    if (step.cost > 0 && at_least(step.cost, kImbalanceShare / 2, step.work))
      imbalance.slowest.push_back(step.slowest);
  }
  return imbalance;
}

TimelineFinding imbalance_finding(const DiagnosisContext& context, std::uint32_t stage, Measure measure,
                                  const Imbalance& imbalance) {
  const Timeline& timeline = context.timeline;
  const LateStep& worst = *std::ranges::max_element(imbalance.slowest, {}, &LateStep::cost);
  LateCause cause = measure == Measure::Work ? cause_of_work(context, imbalance.slowest)
                                             : cause_on_host(context, imbalance.slowest);
  // A device that is slow in one step only is rarer than a long sequence.
  if (measure == Measure::Work && cause.name.empty()) cause.advice = balancing_advice(timeline.stages[stage]);
  const std::string evidence = measure == Measure::Host
                                   ? cause.evidence
                                   : fmt::format("it works {} longer than the mean rank{}",
                                                 percent_text(imbalance.cost, imbalance.work),
                                                 cause.name.empty() ? "" : ", as " + cause.evidence);
  return {
      {.kind = &finding_kinds::kImbalance,
       .message = fmt::format(
           "{} wait for {}. {}; this costs {} ({} of {}).", where_uneven(timeline, stage),
           who_is_slowest(timeline, imbalance), capitalised(evidence), human_duration(imbalance.cost),
           percent_text(imbalance.cost, imbalance.duration), timeline.is_plain() ? "the time" : "the stage"),
       .cost = imbalance.cost,
       .stage = timeline.stages[stage].name,
       .cause = std::string(cause.name),
       .advice = cause.advice},
      Evidence{worst.own->run->extent.interval(), stage, worst.own->run->worker},
      {},
      {measure},
      imbalance_proof(timeline, imbalance, measure)};
}

std::optional<TimelineFinding> imbalance_between_calls(const DiagnosisContext& context, std::uint32_t stage,
                                                       const std::vector<PeerRun>& runs) {
  std::vector<const Span*> spans;
  std::set<const StageRun*> steps;
  Nanos all = 0;
  Nanos duration = 0;
  Nanos samples = 0;
  for (const PeerRun& run : runs) {
    steps.insert(run.stage_run);
    for (const PeerSample& sample : run.samples) {
      duration += sample.run->split.duration;
      ++samples;
      for (const Span* span : sample.run->spans) {
        // They may be pipeline stages that were not recognised.
        if (span->sends > 0 && !context.layout.places[span->worker]) return std::nullopt;
        all += context.origins.spans[context.index_of(*span)].by_work;
        spans.push_back(span);
      }
    }
  }
  if (all == 0 || !at_least(all, kImbalanceShare, duration)) return std::nullopt;
  std::map<std::uint32_t, Nanos> caused;  // by worker
  std::map<std::uint32_t, Nanos> by_operator;
  for (const Span* span : spans) {
    caused[span->worker] += context.origins.spans[context.index_of(*span)].by_work;
    for (const OperatorTotal& total : span->work.local_operators()) by_operator[total.name] += total.time;
  }
  const Nanos cost = all / samples * std::ssize(steps);
  const Nanos most = std::ranges::max_element(caused, {}, [](const auto& one) { return one.second; })->second;
  if (cost < kSmallestCost || at_least(most, 0.75, all)) return std::nullopt;
  const Timeline& timeline = context.timeline;
  const bool has_experts = std::ranges::any_of(by_operator, [&](const auto& one) {
    return at_least(one.second, 0.1, duration) && is_expert_operator(timeline.names[one.first]);
  });
  return TimelineFinding{
      {.kind = &finding_kinds::kImbalance,
       .message = fmt::format("{} take turns at having more work from one collective to the next, though it "
                              "mostly evens out over a step; the mean rank waits {} for that ({} of {}).",
                              where_uneven(timeline, stage), human_duration(cost),
                              percent_text(all, duration), timeline.is_plain() ? "the time" : "the stage"),
       .cost = cost,
       .stage = timeline.stages[stage].name,
       .advice = has_experts ? expert_advice() : balancing_advice(timeline.stages[stage])},
      Evidence{runs.front().typical->extent.interval(), stage},
      {},
      {},
      turns_proof(timeline, caused)};
}

}  // namespace rlinsight
