#include "step_summary.h"

#include <algorithm>
#include <map>
#include <set>

#include "phases.h"
#include "rlinsight/base/interval_set.h"

namespace rlinsight {
namespace {

// Disjoint intervals, as ends by start. Unlike an IntervalSet, it grows cheaply by each of many stages.
class CoveredTime {
 public:
  // Returns how much of the interval is new.
  Nanos add(Interval time) {
    auto part = ends_.upper_bound(time.start);
    if (part != ends_.begin() && std::prev(part)->second >= time.start) --part;
    Nanos covered = 0;
    for (; part != ends_.end() && part->first <= time.end; part = ends_.erase(part)) {
      covered += part->second - part->first;
      time = {std::min(time.start, part->first), std::max(time.end, part->second)};
    }
    ends_.emplace_hint(part, time.start, time.end);
    return time.length() - covered;
  }

 private:
  std::map<Nanos, Nanos> ends_;
};

// A rollout beside training is not what the step waits for, nor is a capture that names no stage.
bool is_background(const Stage& stage) { return stage.name == kRolloutStage || stage.is_unnamed(); }

// In order of first start. Where stages overlap, the time is attributed to the one that started first, unless
// that runs in the background.
std::vector<StepStage> step_stages(const Timeline& timeline, Interval step,
                                   const std::map<std::uint32_t, std::vector<Interval>>& times) {
  std::vector<StepStage> stages;
  for (const auto& [stage, intervals] : times) {
    Extent extent;
    for (const Interval one : intervals) extent.add(one);
    stages.push_back({stage, extent.interval()});
  }
  std::ranges::stable_sort(stages, {}, [&](const StepStage& stage) {
    const Stage& kind = timeline.stages[stage.stage];
    return std::tuple(is_background(kind), kind.is_unnamed(), stage.extent.start);
  });
  CoveredTime earlier;
  for (StepStage& stage : stages) {
    const IntervalSet running(times.at(stage.stage));
    stage.wall = running.length();
    for (const Interval part : running.parts()) stage.attributed += earlier.add(part.clipped_to(step));
  }
  std::ranges::stable_sort(stages, {},
                           [](const StepStage& stage) { return std::pair(stage.extent.start, stage.stage); });
  return stages;
}

// Spans without the step's wall clock count towards their stage's `wall`, but not towards `attributed`, since
// their position in the step is unknown.
void add_unplaced(const std::map<std::uint32_t, std::vector<Interval>>& times, Step& step) {
  for (const auto& [stage, intervals] : times) {
    auto entry = std::ranges::find(step.stages, stage, &StepStage::stage);
    if (entry == step.stages.end())
      entry = step.stages.insert(entry, {stage, {step.time.end, step.time.end}});
    entry->wall += IntervalSet(intervals).length();
  }
}

struct SpansOfStep {
  Extent extent;
  Extent drivers_range;
  std::map<std::uint32_t, std::vector<Interval>> stages;
  std::map<std::uint32_t, std::vector<Interval>> unplaced;
  std::vector<Phase> phases;
  std::set<std::uint32_t> workers;
  Nanos in_spans = 0;
  Nanos own_time = 0;
};

std::map<std::int64_t, SpansOfStep> spans_by_step(const Timeline& timeline) {
  std::set<std::optional<std::int64_t>> on_wall_clock;
  for (const Span& span : timeline.spans) {
    if (timeline.captures[span.capture].has_wall_clock) on_wall_clock.insert(span.step);
  }
  std::map<std::int64_t, SpansOfStep> by_number;
  for (const Span& span : timeline.spans) {
    if (!span.step) continue;
    SpansOfStep& step = by_number[*span.step];
    // A span on a clock that counts from boot would stretch a step on the wall clock by decades.
    if (!timeline.captures[span.capture].has_wall_clock && on_wall_clock.contains(span.step)) {
      if (span.stage) step.unplaced[*span.stage].push_back(span.time);
      continue;
    }
    const Interval time = timeline.time_in_step(span);
    (span.stage ? step.extent : step.drivers_range).add(time);
    if (span.stage) step.stages[*span.stage].push_back(time);
    if (!timeline.is_plain()) continue;
    step.workers.insert(span.worker);
    step.in_spans += span.time.length();
    step.own_time += span.own_time().length();
    for (const Phase& phase : span.phases) add_phase(step.phases, phase);
  }
  return by_number;
}

}  // namespace

std::vector<Step> summarise_steps(const Timeline& timeline) {
  std::map<std::int64_t, SpansOfStep> by_number = spans_by_step(timeline);
  std::vector<Interval> times;
  for (const auto& [number, spans] : by_number) {
    for (const auto& [stage, own] : spans.stages) times.insert(times.end(), own.begin(), own.end());
  }
  const IntervalSet any_stage(std::exchange(times, {}));
  for (const OutsideWork& work : timeline.outside_work) times.push_back(work.time);
  const IntervalSet outside_work = IntervalSet(std::move(times)).without(any_stage);

  std::vector<Step> steps;
  for (auto& [number, spans] : by_number) {
    const Interval time = (spans.drivers_range.empty() ? spans.extent : spans.drivers_range).interval();
    Step step{.number = number,
              .time = time,
              .stages = step_stages(timeline, time, spans.stages),
              .unattributed = time.length() - any_stage.length_within(time),
              .outside_work = outside_work.length_within(time),
              .in_spans = spans.in_spans / std::max<Nanos>(std::ssize(spans.workers), 1),
              .own_time = spans.own_time / std::max<Nanos>(std::ssize(spans.workers), 1),
              .phases = std::move(spans.phases)};
    step.other_steps = time.length() - step.unattributed;
    for (const StepStage& stage : step.stages) step.other_steps -= stage.attributed;
    for (Phase& phase : step.phases) phase.time /= std::ssize(spans.workers);
    add_unplaced(spans.unplaced, step);
    steps.push_back(std::move(step));
  }
  return steps;
}

std::vector<std::string> stages_missing_at_end(const std::vector<std::set<std::string>>& steps) {
  std::vector<std::string> missing;
  // With stages of its own, the last step is of another kind, as in asynchronous training.
  if (steps.size() < 2 || !std::ranges::includes(steps[steps.size() - 2], steps.back())) return missing;
  std::ranges::copy_if(steps.front(), std::back_inserter(missing), [&](const std::string& stage) {
    const auto has_it = [&](const std::set<std::string>& step) { return step.contains(stage); };
    return !has_it(steps.back()) && std::all_of(steps.begin(), steps.end() - 1, has_it);
  });
  return missing;
}

std::vector<std::string> stages_missing_at_end(const Timeline& timeline) {
  std::vector<std::set<std::string>> steps;
  for (const Step& step : timeline.steps) {
    std::set<std::string>& names = steps.emplace_back();
    for (const StepStage& stage : step.stages) names.insert(timeline.stages[stage.stage].name);
  }
  return stages_missing_at_end(steps);
}

}  // namespace rlinsight
