#include "diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "questions.h"
#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

Nanos DiagnosisContext::time_of_steps() const {
  std::vector<Interval> times;
  times.reserve(timeline.steps.size());
  for (const Step& step : timeline.steps) times.push_back(step.time);
  return IntervalSet(std::move(times)).length();
}

std::string stage_words(const Timeline& timeline, std::uint32_t stage) {
  if (!timeline.is_plain()) return shortened(timeline.stages[stage].name, 60);
  return timeline.stages[stage].source == SpanSource::Capture ? "the capture" : "the step";
}

std::string in_steps(std::vector<std::int64_t> steps, std::size_t of) {
  steps.erase(std::ranges::unique(steps).begin(), steps.end());  // a stage can run twice in a step
  if (of == 1) return fmt::format("in step {}", steps.front());
  if (steps.size() == of) return of == 2 ? "in both steps" : fmt::format("in all {} steps", of);
  return fmt::format("in {} of {} steps ({})", steps.size(), of, shortened(number_ranges(steps), 30));
}

Diagnosis diagnose_timeline(const Timeline& timeline, const Diagnostics& diagnostics, bool all_stages) {
  Diagnosis diagnosis;
  DiagnosisContext context{timeline, stage_runs_of(timeline), diagnosis};
  // Clock skew comes first, because the other rules need aligned times. Stragglers and tails come before
  // bottlenecks, which leave out the waiting that they explain.
  find_clock_skew(context);
  diagnose_step_time(context, all_stages);
  diagnose_stragglers(context);
  diagnose_rollout_tail(context);
  diagnose_pools(context, all_stages);
  diagnose_bottlenecks(context);
  diagnose_completeness(context, diagnostics);
  fill_worker_table(context);
  list_unjudged(context, all_stages);
  std::ranges::stable_sort(diagnosis.answers, std::greater(), &Answer::cost);
  std::ranges::stable_sort(diagnosis.findings, std::greater(), &Finding::cost);
  return diagnosis;
}

}  // namespace rlinsight
