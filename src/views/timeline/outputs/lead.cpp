// What the timeline's report opens on.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../diagnosis/proofs.h"
#include "../findings.h"
#include "../replay/answers.h"
#include "outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// Where one stage is all that was profiled, its figure is the step's without clock offsets, and without the
// capture's start and end.
const StageDelta& compared_step(const TimelineResult& result, const Comparison& comparison) {
  const bool is_part = !result.diagnosis.mean_step.value_or(MeanStep()).part.empty();
  const bool has_own_step = (result.timeline.is_plain() || is_part) && comparison.stages.size() == 1;
  return has_own_step ? comparison.stages.front() : comparison.step;
}

std::string change_sentence(const TimelineResult& result, const Comparison& comparison, const Lead& lead) {
  const StageDelta& step = compared_step(result, comparison);
  const std::string baseline = fmt::format("the baseline “{}”", shortened(comparison.name, 60));
  const auto pct = step.delta_pct();
  if (!pct) return fmt::format("Whole steps cannot be compared with {}.", baseline);
  const Nanos delta = step.delta().value_or(0);
  const std::string length = std::abs(*pct) < 0.05
                                 ? fmt::format("as long as in {}", baseline)
                                 : fmt::format("{} {} than in {} ({:+.1f}%)", human_duration(std::abs(delta)),
                                               delta > 0 ? "longer" : "shorter", baseline, *pct);
  const bool is_whole = &step == &comparison.step;
  const bool is_skewed =
      std::ranges::count(result.diagnosis.findings, &finding_kinds::kClockSkew, &Finding::kind) > 0;
  const std::string_view remark =
      is_whole ? (is_skewed ? ", which includes an offset between the ranks' clocks" : "")
      : at_least(step.current.value_or(0), 0.98, lead.time) ? ""
                                                            : ", apart from the captures' start and end";
  std::string sentence = fmt::format("{} is {}{}.", lead.subject, length, remark);
  for (const StageDelta& stage : comparison.stages) {
    if (const auto hidden = stage.hidden())
      return fmt::format("{} But {} {} ({:+.1f}%).", sentence, shortened(stage.stage, 60), hidden->words,
                         hidden->pct);
  }
  return sentence;
}

// The step, then the stages that changed most.
std::vector<ChangeRow> stage_changes(const TimelineResult& result, const Comparison& comparison,
                                     const std::string& step_name) {
  constexpr std::size_t kMostRows = 5;
  std::vector<ChangeRow> changes;
  const auto add = [&](const StageDelta& one, const std::string& name) {
    if (!one.baseline || !one.current) return;
    changes.push_back(
        {name, static_cast<double>(*one.baseline), static_cast<double>(*one.current), one.regressed});
  };
  const StageDelta& step = compared_step(result, comparison);
  add(step, &step == &comparison.step ? step_name : step.stage);
  if (&step != &comparison.step) return changes;
  for (const StageDelta& stage : stages_by_change(comparison)) add(stage, stage.stage);
  changes.resize(std::min(changes.size(), kMostRows));
  return changes;
}

std::vector<Fix> fixes_of(const Replay& replay, const std::vector<TimelineFinding>& stories) {
  const Nanos steps = std::ssize(replay.paths);
  std::vector<Fix> plan;
  bool is_bound = false;
  for (const PlanItem& item : replay.plan) {
    is_bound |= !item.saving.expected;
    const auto cured = std::ranges::find(stories, plan.size(), &TimelineFinding::plan_item);
    plan.push_back({item.fix, item.saving.divided(steps), item.remaining / steps, is_bound});
    if (cured != stories.end()) plan.back().finding = cured - stories.begin();
  }
  return plan;
}

// For a standard question, which has no finding.
BarChart path_picture(const Timeline& timeline, const Replay& replay) {
  const std::string_view limit = replay.plan.empty() ? "" : std::string_view(replay.plan.front().source);
  BarChart chart{"What the critical path consists of"};
  if (limit == "even_work" || limit == "no_tail") {
    chart.title = "The workers that the critical path runs on longest";
    for (const auto& [worker, time] : replay.totals.by_worker) {
      if (worker) chart.bars.push_back(time_bar(timeline.workers[*worker].label, time));
    }
  } else {
    for (std::size_t i = 0; i < kPathClasses; ++i) {
      const auto one = static_cast<PathClass>(i);
      const bool is_removed = (limit == "prompt_host" && one == PathClass::Host) ||
                              (limit == "hidden_comm" && one == PathClass::Transfer);
      chart.bars.push_back(time_bar(std::string(replay::path_class_words(timeline, replay.totals, one)),
                                    replay.totals.by_class[one], is_removed));
    }
  }
  chart.bars = largest_bars(std::move(chart.bars));
  return of_mean_step(std::move(chart), replay.paths.size());
}

BarChart stage_picture(const Timeline& timeline) {
  std::vector<Nanos> times(timeline.stages.size());
  Nanos unattributed = 0;
  for (const Step& step : timeline.steps) {
    unattributed += step.unattributed;
    for (const StepStage& stage : step.stages) times[stage.stage] += stage.attributed;
  }
  std::vector<BarChart::Bar> bars{time_bar("no stage", unattributed)};
  for (std::size_t i = 0; i < times.size(); ++i) bars.push_back(time_bar(timeline.stages[i].name, times[i]));
  return of_mean_step({.title = "Where the time goes", .bars = largest_bars(std::move(bars))},
                      timeline.steps.size());
}

// It proves the plan's first item, or without a plan the first finding, or else shows where the time goes.
void add_picture(const TimelineResult& result, const std::vector<TimelineFinding>& stories, Lead& lead) {
  const Replay& replay = result.diagnosis.replay;
  const auto proven =
      std::ranges::find_if(stories, [](const TimelineFinding& one) { return !one.proof.bars.empty(); });
  if (!lead.plan.empty()) {
    lead.finding = lead.plan.front().finding;
  } else if (proven != stories.end()) {
    lead.finding = proven - stories.begin();
  }
  if (lead.finding) {
    lead.picture = stories[*lead.finding].proof;
  } else if (lead.plan.empty() && !lead.changes.empty()) {
    return;  // the changes are the picture
  } else if (lead.plan.empty() && !result.timeline.is_plain()) {
    lead.picture = stage_picture(result.timeline);
  } else if (!replay.paths.empty()) {
    lead.picture = path_picture(result.timeline, replay);
  }
  // One plain bar compares nothing.
  if (lead.picture.bars.size() == 1 && lead.picture.rest_name.empty()) lead.picture = {};
}

}  // namespace

std::optional<Lead> timeline_lead(const TimelineResult& result) {
  const Diagnosis& diagnosis = result.diagnosis;
  if (!diagnosis.mean_step) return std::nullopt;
  const std::vector<TimelineFinding> stories = stories_of(diagnosis.findings);
  Lead lead{.subject = diagnosis.mean_step->subject,
            .time = diagnosis.mean_step->time,
            .caveat = diagnosis.mean_step->caveat,
            .plan = fixes_of(diagnosis.replay, stories)};
  if (!lead.plan.empty()) {
    // The plan's figures must add up.
    const Nanos replayed = diagnosis.replay.step_time / std::ssize(diagnosis.replay.paths);
    if (!at_least(replayed, 0.98, lead.time)) lead.caveat = "without overlaps and clock offsets";
    lead.time = replayed;
  }
  if (result.comparison) {
    lead.change = change_sentence(result, *result.comparison, lead);
    lead.changes = stage_changes(result, *result.comparison, diagnosis.mean_step->row());
  }
  add_picture(result, stories, lead);
  return lead;
}

}  // namespace rlinsight
