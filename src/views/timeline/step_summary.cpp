#include "step_summary.h"

#include <algorithm>
#include <map>
#include <set>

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

// In order of first start. Where stages overlap, the time is attributed to the one that started first.
std::vector<StepStage> step_stages(const std::map<std::uint32_t, std::vector<Interval>>& times) {
  std::vector<StepStage> stages;
  for (const auto& [stage, intervals] : times) {
    Extent extent;
    for (const Interval one : intervals) extent.add(one);
    stages.push_back({stage, extent.interval()});
  }
  std::ranges::stable_sort(stages, {}, [](const StepStage& stage) { return stage.extent.start; });
  CoveredTime earlier;
  for (StepStage& stage : stages) {
    const IntervalSet running(times.at(stage.stage));
    stage.wall = running.length();
    for (const Interval part : running.parts()) stage.attributed += earlier.add(part);
  }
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

}  // namespace

std::vector<Step> summarise_steps(const std::vector<Span>& spans, const std::vector<Capture>& captures) {
  std::set<std::optional<std::int64_t>> on_wall_clock;
  for (const Span& span : spans) {
    if (captures[span.capture].has_wall_clock) on_wall_clock.insert(span.step);
  }
  struct Gathered {
    Extent extent;
    std::map<std::uint32_t, std::vector<Interval>> stages;
    std::map<std::uint32_t, std::vector<Interval>> unplaced;
  };
  std::map<std::int64_t, Gathered> by_number;
  std::vector<Interval> all_stages;
  for (const Span& span : spans) {
    Gathered& step = by_number[span.step.value_or(0)];
    // A span on a clock that counts from boot would stretch a step on the wall clock by decades.
    if (!captures[span.capture].has_wall_clock && on_wall_clock.contains(span.step)) {
      if (span.stage) step.unplaced[*span.stage].push_back(span.time);
      continue;
    }
    step.extent.add(span.time);
    if (!span.stage) continue;
    step.stages[*span.stage].push_back(span.time);
    all_stages.push_back(span.time);
  }

  const IntervalSet any_stage(std::move(all_stages));
  std::vector<Step> steps;
  for (auto& [number, gathered] : by_number) {
    const Interval time = gathered.extent.interval();
    Step step{number, time, step_stages(gathered.stages), time.length() - any_stage.length_within(time)};
    step.other_steps = time.length() - step.unattributed;
    for (const StepStage& stage : step.stages) step.other_steps -= stage.attributed;
    add_unplaced(gathered.unplaced, step);
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace rlinsight
