#include "stage_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rlinsight/base/parallel.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight {
namespace {

void add_span_to(WorkerRun& run, const Span& span, const Capture& capture) {
  const DeviceFigures& figures = span.figures;
  run.worker = span.worker;
  if (run.spans.empty()) run.capture = &capture;
  run.spans.push_back(&span);
  run.extent.add(span.time);
  add_to(run.split, {span.time.length(), figures.compute, figures.exposed_comm,
                     std::max<Nanos>(figures.busy - figures.compute - figures.exposed_comm, 0),
                     span.idle().value_or(span.time.length())});
  run.window += figures.window;
  run.has_device_data = run.has_device_data && span.has_device_data;
  run.whole = run.whole && !capture.incomplete;
}

using WorkerGroup = std::pair<std::uint32_t, std::string_view>;  // a worker, and its capture's group
using SpansByWorker = std::map<WorkerGroup, std::vector<const Span*>>;
using WorkerRuns = std::vector<WorkerRun>;  // by WorkerGroup

// Of one stage. A range nested in another, or a second recording of the same time, adds nothing. Nor do the
// rollouts of a validation.
SpansByWorker spans_of_workers(const Timeline& timeline, const std::vector<const Span*>& spans) {
  const bool is_in_steps =
      std::ranges::any_of(spans, [](const Span* span) { return span->step.has_value(); });
  SpansByWorker by_worker;
  for (const Span* span : spans) {
    if (!span->step && is_in_steps) continue;
    std::vector<const Span*>& own = by_worker[{span->worker, timeline.captures[span->capture].origin.group}];
    if (own.empty() || span->time.end > own.back()->time.end) own.push_back(span);
  }
  return by_worker;
}

// Rollouts have no step labels, so their steps come from clocks. When every replica has equally many, their
// order matches them without a clock.
bool matched_by_order(const Timeline& timeline, const SpansByWorker& by_worker) {
  const std::size_t count = by_worker.begin()->second.size();
  return count > 1 && std::ranges::all_of(by_worker, [&](const auto& entry) {
           return entry.second.size() == count &&
                  !timeline.captures[entry.second.front()->capture].origin.step;
         });
}

// One entry for each run of the stage. The key is the step and a number for the rollouts within it, or else
// the run's position if runs are matched by order.
std::map<std::pair<std::int64_t, std::int64_t>, WorkerRuns> group_worker_runs(const Timeline& timeline,
                                                                              const SpansByWorker& by_worker,
                                                                              bool is_rollout) {
  const bool by_order =
      !by_worker.begin()->second.front()->step || (is_rollout && matched_by_order(timeline, by_worker));
  std::map<std::pair<std::int64_t, std::int64_t>, WorkerRuns> stage_runs;
  for (const auto& [process, spans] : by_worker) {
    std::map<std::int64_t, std::int64_t> left_in_step;
    if (is_rollout) {
      for (const Span* span : spans) ++left_in_step[span->step.value_or(0)];
    }
    std::int64_t ordinal = 0;
    for (const Span* span : spans) {
      const std::int64_t step = span->step.value_or(0);
      // Counted from the step's end: if one replica has an extra rollout in this step, it is taken to be its
      // first.
      const std::int64_t within_step = is_rollout ? -left_in_step[step]-- : 0;
      const auto key = by_order ? std::pair(ordinal++, std::int64_t{0}) : std::pair(step, within_step);
      WorkerRuns& runs = stage_runs[key];
      if (runs.empty() || WorkerGroup(runs.back().worker, runs.back().capture->origin.group) != process)
        runs.emplace_back();
      add_span_to(runs.back(), *span, timeline.captures[span->capture]);
    }
  }
  return stage_runs;
}

StageRun stage_run_of(const Timeline& timeline, std::uint32_t stage, WorkerRuns& worker_runs) {
  StageRun stage_run{stage, 0, timeline.stages[stage].name == kRolloutStage};
  std::vector<std::int64_t> steps;
  stage_run.worker_runs = std::move(worker_runs);
  for (const WorkerRun& run : stage_run.worker_runs) {
    steps.push_back(run.spans.front()->step.value_or(0));
    Nanos own_time = 0;
    for (const Span* span : run.spans) own_time += span->own_time().length();
    stage_run.longest = std::max(stage_run.longest, own_time);
  }
  std::ranges::sort(steps);
  stage_run.step = steps[steps.size() / 2];
  const auto is_driver = [&](const WorkerRun& run) {
    return timeline.workers[run.worker].pool == Pool::Driver;
  };
  if (!std::ranges::all_of(stage_run.worker_runs, is_driver)) std::erase_if(stage_run.worker_runs, is_driver);
  return stage_run;
}

}  // namespace

std::vector<StageRun> stage_runs_of(const Timeline& timeline) {
  std::vector<std::vector<const Span*>> spans(timeline.stages.size());
  for (const Span& span : timeline.spans) {
    if (span.stage) spans[*span.stage].push_back(&span);
  }
  std::vector<std::vector<StageRun>> by_stage(spans.size());
  parallel_for_on_spare_threads(spans.size(), [&](std::size_t stage) {
    const SpansByWorker by_worker = spans_of_workers(timeline, spans[stage]);
    for (auto& [key, worker_runs] :
         group_worker_runs(timeline, by_worker, timeline.stages[stage].name == kRolloutStage)) {
      by_stage[stage].push_back(stage_run_of(timeline, static_cast<std::uint32_t>(stage), worker_runs));
    }
  });
  std::vector<StageRun> stage_runs;
  for (std::vector<StageRun>& own : by_stage) std::ranges::move(own, std::back_inserter(stage_runs));
  std::ranges::stable_sort(stage_runs, {}, &StageRun::step);
  return stage_runs;
}

void for_each_run_by_stage(const Timeline& timeline, const std::vector<StageRun>& stage_runs,
                           const std::function<void(const StageRun&)>& visit) {
  std::vector<std::vector<const StageRun*>> by_stage(timeline.stages.size());
  for (const StageRun& run : stage_runs) by_stage[run.stage].push_back(&run);
  parallel_for_on_spare_threads(by_stage.size(), [&](std::size_t stage) {
    for (const StageRun* run : by_stage[stage]) visit(*run);
  });
}

void add_to(TimeSplit& sum, const TimeSplit& more) {
  sum = {sum.duration + more.duration, sum.compute + more.compute, sum.exposed_comm + more.exposed_comm,
         sum.exposed_copy + more.exposed_copy, sum.idle + more.idle};
}

TimeSplit divided(TimeSplit split, std::uint64_t by) {
  const auto count = static_cast<Nanos>(std::max<std::uint64_t>(by, 1));
  TimeSplit mean{split.duration / count, split.compute / count, split.exposed_comm / count,
                 split.exposed_copy / count, split.idle / count};
  // Rounding must not make a part that was not there.
  if (split.whole() == split.duration) mean.idle += mean.unknown() - split.unknown() / count;
  return mean;
}

std::string share_text(double share) {
  const double percent = 100 * share;
  return fmt::format("{:.{}f}%", percent, percent != 0 && std::abs(percent) < 9.95 ? 1 : 0);
}

std::string percent_text(Nanos part, Nanos whole) {
  return share_text(whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0);
}

}  // namespace rlinsight
