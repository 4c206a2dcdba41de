#include "diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "questions.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

Nanos Inquiry::time_of_steps() const {
  std::vector<Interval> times;
  times.reserve(timeline.steps.size());
  for (const Step& step : timeline.steps) times.push_back(step.time);
  return IntervalSet(std::move(times)).length();
}

std::string in_steps(std::vector<std::int64_t> steps, std::size_t of) {
  steps.erase(std::ranges::unique(steps).begin(), steps.end());  // a step can have several rounds of a stage
  if (of == 1) return fmt::format("in step {}", steps.front());
  if (steps.size() == of) return of == 2 ? "in both steps" : fmt::format("in all {} steps", of);
  return fmt::format("in {} of {} steps ({})", steps.size(), of, shortened(number_ranges(steps), 30));
}

Diagnosis diagnose_timeline(const Timeline& timeline, const Diagnostics& diagnostics, bool all_stages) {
  Diagnosis diagnosis;
  Inquiry inquiry{timeline, rounds_of(timeline), diagnosis};
  // Clocks come first, because the other answers must not rest on an offset; culprits come before their
  // symptoms.
  find_clock_skew(inquiry);
  ask_steps(inquiry);
  ask_ranks(inquiry);
  ask_tail(inquiry);
  ask_pools(inquiry, all_stages);
  ask_bound(inquiry);
  ask_trust(inquiry, diagnostics);
  fill_worker_table(inquiry);
  std::ranges::stable_sort(diagnosis.answers, std::greater(), &Answer::cost);
  std::ranges::stable_sort(diagnosis.findings, std::greater(), &Finding::cost);
  return diagnosis;
}

}  // namespace rlinsight
