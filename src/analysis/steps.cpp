#include "steps.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "rlinsight/analysis/intervals.h"

namespace rlinsight {
namespace {

// The middle, unlike the edges, stays inside a driver's range when the hosts' clocks differ a little.
Nanos middle_of(const Span& span) { return span.time.start + span.time.length() / 2; }

// A driver's step ranges have no numbers. They take those of the labelled spans inside them, or count on.
void label_from_driver(std::vector<Span>& spans) {
  std::vector<Span*> ranges;
  for (Span& span : spans) {
    // A second driver's range around the same work is no further step.
    if (!span.stage && (ranges.empty() || middle_of(span) >= ranges.back()->time.end))
      ranges.push_back(&span);
  }
  const auto enclosing = [&](const Span& span) -> Span* {
    const auto after =
        std::ranges::upper_bound(ranges, middle_of(span), {}, [](Span* one) { return one->time.start; });
    return after != ranges.begin() && middle_of(span) <= (*std::prev(after))->time.end ? *std::prev(after)
                                                                                       : nullptr;
  };
  for (const Span& span : spans) {
    Span* const range = span.step ? enclosing(span) : nullptr;
    if (range != nullptr && !range->step) range->step = span.step;
  }

  const auto first_labelled = std::ranges::find_if(ranges, [](Span* one) { return one->step.has_value(); });
  std::int64_t next = first_labelled == ranges.end()
                          ? 1
                          : (*first_labelled)->step.value_or(0) - (first_labelled - ranges.begin());
  for (Span* const range : ranges) {
    range->step = range->step.value_or(next);
    next = range->step.value_or(0) + 1;
  }
  for (Span& span : spans) {
    if (const Span* const range = span.step ? nullptr : enclosing(span)) span.step = range->step;
  }
}

// Notices when a worker begins a stage that it has run before, with another stage having begun in between.
class RepeatWatcher {
 public:
  explicit RepeatWatcher(bool only_one_stage) : only_one_stage_(only_one_stage) {}

  bool repeats(const Span& span) {
    if (span.stage != latest_stage_) ++stage_changes_;
    latest_stage_ = span.stage;
    const auto [entry, is_new] = latest_.try_emplace({span.worker, span.stage});
    const Run before = std::exchange(entry->second, {stage_changes_, span.time.end});
    return !is_new && middle_of(span) >= before.end &&
           (only_one_stage_ || before.stage_changes != stage_changes_);
  }
  void forget() { latest_.clear(); }

 private:
  struct Run {
    std::uint64_t stage_changes = 0;
    Nanos end = 0;
  };
  bool only_one_stage_;
  std::optional<std::uint32_t> latest_stage_;
  std::uint64_t stage_changes_ = 0;
  std::map<std::pair<std::uint32_t, std::optional<std::uint32_t>>, Run> latest_;
};

// Whether each span opens a new step. Only the earliest of the stages that come round again opens one, so a
// stage that runs twice within a step does not split it.
std::vector<bool> find_restarts(const std::vector<Span>& spans) {
  const bool one_stage =
      std::ranges::all_of(spans, [&](const Span& span) { return span.stage == spans.front().stage; });
  RepeatWatcher watcher(one_stage);
  std::set<std::optional<std::uint32_t>> recurring;
  for (const Span& span : spans) {
    if (watcher.repeats(span)) recurring.insert(span.stage);
  }
  std::vector<bool> restarts(spans.size());
  const auto opener =
      std::ranges::find_if(spans, [&](const Span& span) { return recurring.contains(span.stage); });
  watcher.forget();
  for (std::size_t i = 0; opener != spans.end() && i < spans.size(); ++i) {
    restarts[i] = watcher.repeats(spans[i]) && spans[i].stage == opener->stage;
    if (!restarts[i]) continue;
    watcher.forget();
    watcher.repeats(spans[i]);
  }
  return restarts;
}

// In order of first start. Where stages overlap, the time is attributed to the one that started first.
std::vector<StepStage> step_stages(const std::map<std::uint32_t, std::vector<Interval>>& times) {
  std::vector<StepStage> stages;
  for (const auto& [stage, intervals] : times) {
    Extent extent;
    for (const Interval one : intervals) extent.add(one);
    stages.push_back({stage, extent.interval()});
  }
  std::ranges::stable_sort(stages, {}, [](const StepStage& stage) { return stage.extent.start; });
  IntervalSet earlier;
  for (StepStage& stage : stages) {
    const IntervalSet running(times.at(stage.stage));
    stage.wall = running.length();
    stage.attributed = running.without(earlier).length();
    earlier = earlier.united(running);
  }
  return stages;
}

}  // namespace

void assign_steps(std::vector<Span>& spans) {
  label_from_driver(spans);

  // An unlabelled span joins the step whose labelled spans come next.
  std::optional<std::int64_t> upcoming;
  for (std::size_t i = spans.size(); i-- > 0;) {
    if (!spans[i].step) spans[i].step = upcoming;
    upcoming = spans[i].step;
  }

  // What is left comes after the last label, or has none at all.
  const std::vector<bool> restarts = find_restarts(spans);
  std::int64_t current = 1;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    current = spans[i].step.value_or(current + (restarts[i] ? 1 : 0));
    spans[i].step = current;
  }
}

std::vector<Step> summarise_steps(const std::vector<Span>& spans) {
  struct Gathered {
    Extent extent;
    std::map<std::uint32_t, std::vector<Interval>> stages;
  };
  std::map<std::int64_t, Gathered> by_number;
  std::vector<Interval> all_stages;
  for (const Span& span : spans) {
    Gathered& step = by_number[span.step.value_or(0)];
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
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace rlinsight
