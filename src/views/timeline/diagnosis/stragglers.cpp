// The sentences about stragglers.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "late_ranks.h"
#include "proofs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct Accused {
  const Straggler* straggler = nullptr;
  LateCause cause;
  TimelineFinding finding;
};

std::string figures_of(const Straggler& straggler, const LateStep& worst) {
  const std::string step =
      straggler.steps.size() > 1 ? fmt::format(" in step {}", worst.peers->stage_run->step) : "";
  const char* const peer = worst.peers->samples.size() == 2 ? "its peer's" : "the median rank's";
  if (straggler.measure == Measure::Host)
    return fmt::format("it loses {} against {} host{}", human_duration(worst.own->excess), peer, step);
  return fmt::format("it works {} against {} {}{}", human_duration(worst.own->value), peer,
                     human_duration(worst.own->value - worst.own->excess), step);
}

Accused accuse(const DiagnosisContext& context, const Straggler& straggler) {
  const Timeline& timeline = context.timeline;
  const LateStep& worst = *std::ranges::max_element(straggler.steps, {}, &LateStep::cost);
  const LateCause cause = straggler.measure == Measure::Work ? cause_of_work(context, straggler.steps)
                                                             : cause_on_host(context, straggler.steps);
  std::vector<std::int64_t> steps;
  steps.reserve(straggler.steps.size());
  Fault fault{straggler.measure};
  for (const LateStep& step : straggler.steps) {
    fault.steps.push_back(step.peers->stage_run->step);
    if (step.own->holds_up) steps.push_back(step.peers->stage_run->step);
  }
  const bool has_steps = !timeline.is_plain() || timeline.stages.front().source != SpanSource::Capture ||
                         straggler.steps_compared > 1;
  const bool is_told = !cause.name.empty();
  std::string message =
      fmt::format("{} holds up {}{}{}: {}{}.", capitalised(workers_words(timeline, {straggler.worker})),
                  timeline.is_plain() ? "the others" : stage_words(timeline, straggler.stage),
                  has_steps ? " " + in_steps(steps, straggler.steps_compared) : "",
                  is_told ? ", because " + cause.evidence : "", figures_of(straggler, worst),
                  is_told ? "" : "; " + cause.evidence);
  if (const std::size_t unfelt = straggler.steps.size() - steps.size(); unfelt > 0)
    message += fmt::format(" It is slow in {} too, but there the others do not wait for it.",
                           counted(unfelt, "other step"));
  if (std::ranges::any_of(straggler.steps, [](const LateStep& step) { return step.own->among_profiled; }))
    message += " Not all ranks of its groups were profiled, so another may be later still.";
  return {&straggler,
          cause,
          {{.kind = &finding_kinds::kStraggler,
            .message = std::move(message),
            .cost = straggler.cost(),
            .stage = timeline.stages[straggler.stage].name,
            .rank = timeline.workers[straggler.worker].rank,
            .replica = timeline.workers[straggler.worker].replica,
            .cause = std::string(cause.name),
            .advice = cause.advice},
           Evidence{worst.own->run->extent.interval(), straggler.stage, straggler.worker},
           {straggler.worker},
           std::move(fault)}};
}

// `story` is by cost. Its first finding gets a sentence about the others.
void tell_story(const Timeline& timeline, const std::vector<Accused*>& story) {
  const Straggler& first = *story.front()->straggler;
  std::map<std::uint32_t, Nanos> costs;  // by stage
  std::set<std::uint32_t> others;
  std::vector<const Capture*> captures;  // one of each culprit
  for (Accused* one : story) {
    costs.try_emplace(one->straggler->stage, one->straggler->cost());
    if (one->straggler->worker != first.worker) others.insert(one->straggler->worker);
    if (one->straggler->stage == first.stage)
      captures.push_back(one->straggler->steps.front().own->run->capture);
    one->finding.is_retold = one != story.front();
  }
  std::vector<std::string> stages;
  Nanos total = 0;
  for (const auto& [stage, cost] : costs) {
    total += cost;
    if (stage != first.stage)
      stages.push_back(fmt::format("{} ({})", stage_words(timeline, stage), human_duration(cost)));
  }
  TimelineFinding& lead = story.front()->finding;
  std::set<std::uint32_t> culprits = others;
  culprits.insert(first.worker);
  const LateStep& worst = *std::ranges::max_element(first.steps, {}, &LateStep::cost);
  lead.proof = peer_bars(timeline, *worst.peers, first.measure, culprits, "the peer ranks");
  lead.proof.bars = telling_bars(std::move(lead.proof.bars), "rank");
  if (lead.cause == "slow_device") lead.advice = device_advice(captures);
  if (!stages.empty()) {
    lead.message += fmt::format(" That costs {} there, and it also holds up {}.",
                                human_duration(first.cost()), shortened(joined(stages, " and "), 300));
    lead.story_cost = total;
  }
  if (!others.empty()) {
    lead.message += fmt::format(" So {} {}{}.", others.size() > 1 ? "do" : "does",
                                workers_words(timeline, {others.begin(), others.end()}),
                                lead.cause.empty() ? "" : ", for the same reason");
  }
}

}  // namespace

std::vector<TimelineFinding> straggler_findings(const DiagnosisContext& context,
                                                const std::vector<Straggler>& stragglers) {
  std::vector<Accused> all;
  all.reserve(stragglers.size());
  for (const Straggler& one : stragglers) all.push_back(accuse(context, one));
  std::ranges::stable_sort(all, std::greater(), [](const Accused& one) { return one.finding.cost; });

  // Culprits share a story if they are late for one reason in the same stages.
  using Reason = std::tuple<Measure, std::string_view, std::string_view>;
  const auto reason_of = [](const Accused& one) {
    const Measure measure = one.straggler->measure;
    return Reason(measure, one.cause.name,
                  measure == Measure::Host ? std::string_view(one.cause.evidence) : "");
  };
  std::map<std::pair<Reason, std::uint32_t>, std::set<std::uint32_t>> stages;  // by worker
  for (const Accused& one : all) stages[{reason_of(one), one.straggler->worker}].insert(one.straggler->stage);
  std::map<std::pair<Reason, std::set<std::uint32_t>>, std::vector<Accused*>> stories;
  for (Accused& one : all)
    stories[{reason_of(one), stages[{reason_of(one), one.straggler->worker}]}].push_back(&one);
  std::uint32_t number = 0;
  for (const auto& [key, story] : stories) {
    tell_story(context.timeline, story);
    for (Accused* one : story) one->finding.fault.story = number;
    ++number;
  }

  std::vector<TimelineFinding> findings;
  findings.reserve(all.size());
  for (Accused& one : all) findings.push_back(std::move(one.finding));
  return findings;
}

}  // namespace rlinsight
