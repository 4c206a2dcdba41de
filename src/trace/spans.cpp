#include "rlinsight/trace/spans.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/launches.h"
#include "rlinsight/trace/steps.h"

namespace rlinsight {
namespace {

// A span takes about a kilobyte until the run ends.
constexpr std::size_t kMostSpans = 1'000'000;

void limit_spans(std::size_t count) {
  if (count > kMostSpans)
    throw Error(fmt::format("it has more than {}", counted(kMostSpans, "span")), problems::kTooLarge);
}

// Libraries such as Horovod put a start/end range around each collective. Such ranges hold little compute,
// where a job's own stages hold most of it.
std::set<std::int64_t> processes_with_library_ranges(const Trace& trace, const StageTable& stages) {
  std::map<std::int64_t, std::vector<Interval>> unknown;
  std::set<std::int64_t> drivers;
  for (const HostRange& range : trace.ranges) {
    if (!range.always_span) continue;
    if (trace.names[range.name] == kStepRole) drivers.insert(range.process);
    if (!stages.names_stage(trace.names[range.name])) unknown[range.process].push_back(range.time);
  }
  std::set<std::int64_t> processes;
  for (auto& [process, times] : unknown) {
    const IntervalSet ranges(std::move(times));
    Nanos all = 0;
    Nanos held = 0;
    for (const DeviceOpId id : trace.ops.ids()) {
      const DeviceOp& op = trace.ops[id];
      if (op.kind != WorkKind::Compute || trace.streams[op.stream].process != process) continue;
      all += op.time.length();
      if (const HostOp* const launch = launch_of(trace, id); launch == nullptr) {
        held += ranges.length_within(op.time);
      } else if (ranges.contains(launch->time.start)) {
        held += op.time.length();
      }
    }
    if (2 * held < all && !drivers.contains(process)) processes.insert(process);
  }
  return processes;
}

struct StepRange {
  const HostRange* range = nullptr;
  std::int64_t number = 0;
};

// The last call of step() opens a range that the profiler's stop closes at once.
void drop_empty_last_step(std::vector<StepRange>& steps) {
  if (steps.size() < 2) return;
  const auto length = [](const StepRange& step) { return step.range->time.length(); };
  const Nanos shortest = length(*std::ranges::min_element(steps.begin(), steps.end() - 1, {}, length));
  if (length(steps.back()) < shortest / 50) steps.pop_back();
}

// By process, then start.
std::map<std::int64_t, std::vector<StepRange>> profiler_steps(const Trace& trace) {
  std::map<std::int64_t, std::vector<StepRange>> by_process;
  for (const HostRange& range : trace.ranges) {
    const auto number = profiler_step_in(trace.names[range.name]);
    if (!number) continue;
    std::vector<StepRange>& steps = by_process[range.process];
    // Another thread can have a copy.
    if (steps.empty() || steps.back().number != *number) steps.push_back({&range, *number});
    limit_spans(steps.size());
  }
  for (auto& [process, steps] : by_process) drop_empty_last_step(steps);
  return by_process;
}

// A file's name labels the first step.
std::int64_t number_of(const StepRange& step, const std::vector<StepRange>& steps, const Trace& trace) {
  return trace.origin.step ? *trace.origin.step + (step.number - steps.front().number) : step.number;
}

// Gives stage ranges the number of the ProfilerStep around them. Where one holds several ProfilerSteps, those
// count its mini-batches instead.
void label_stages(std::vector<HostSpan>& spans, const std::vector<StepRange>& steps, const Trace& trace) {
  const auto step_at = [&](Nanos time) {
    return std::ranges::upper_bound(steps, time, {},
                                    [](const StepRange& one) { return one.range->time.start; });
  };
  const auto holds_a_step = [&](const HostSpan& span) {
    const auto next = step_at(span.time.start);
    return next != steps.end() && span.time.contains(next->range->time) &&
           next->range->time.length() < span.time.length() / 10 * 9;
  };
  if (std::ranges::any_of(spans, holds_a_step)) return;
  auto latest = steps.end();
  for (HostSpan& span : spans) {
    auto step = step_at(span.time.start + span.time.length() / 2);
    if (step == steps.begin()) continue;
    --step;
    if (step->range->time.end < span.time.start) continue;
    span.step = number_of(*step, steps, trace);
    span.may_open_step = std::exchange(latest, step) != step;
  }
}

void mark_batches(std::vector<HostSpan>& spans) {
  for (std::size_t i = 1; i < spans.size(); ++i) {
    if (runs_per_batch(spans[i].role) && spans[i].role == spans[i - 1].role) spans[i].may_open_step = false;
  }
}

// Of each process that has events.
std::map<std::int64_t, Extent> process_extents(const Trace& trace) {
  std::map<std::int64_t, Extent> extents;
  IdTable<StreamId, Extent> of_streams(trace.streams.size());
  for (const DeviceOp& op : trace.ops) of_streams[op.stream].add(op.time);
  for (const StreamId id : of_streams.ids()) {
    if (!of_streams[id].empty()) extents[trace.streams[id].process].add(of_streams[id].interval());
  }
  for (const HostRange& range : trace.ranges) {
    if (const auto found = extents.find(range.process); found != extents.end()) found->second.add(range.time);
  }
  return extents;
}

HostSpan span_of_range(const Trace& trace, const HostRange& range) {
  return {.role = trace.names[range.name],
          .time = range.time,
          .process = range.process,
          .thread = range.thread,
          .domain = trace.names[range.domain],
          .step = trace.origin.step};
}

HostSpan span_of_capture(const Trace& trace, std::int64_t process, Interval time) {
  return {.role = trace.role,
          .source = SpanSource::Capture,
          .time = time,
          .process = process,
          .thread = trace.origin.pid.value_or(process),
          .step = trace.origin.step};
}

// They label a process's stages, or are its spans if it has none.
void add_profiler_steps(const Trace& trace, std::map<std::int64_t, std::vector<HostSpan>>& by_process) {
  for (const auto& [process, steps] : profiler_steps(trace)) {
    if (by_process.contains(process)) {
      label_stages(by_process[process], steps, trace);
      continue;
    }
    for (const StepRange& step : steps) {
      HostSpan& span = by_process[process].emplace_back(span_of_range(trace, *step.range));
      span.role = trace.role;
      span.source = SpanSource::ProfilerStep;
      span.step = number_of(step, steps, trace);
    }
  }
}

}  // namespace

bool is_engine_iteration(std::string_view name) {
  return (name.starts_with("execute_") && contains(name, "context_") && contains(name, "generation_")) ||
         name.starts_with("step[DECODE") || name.starts_with("step[EXTEND");
}

std::optional<std::int64_t> profiler_step_in(std::string_view name) {
  if (!is_profiler_step(name)) return std::nullopt;
  // emit_nvtx appends ", op_id = 7".
  const std::string_view digits = name.substr(kProfilerStep.size(), name.find(',') - kProfilerStep.size());
  return digits.size() <= 12 ? parse_integer(digits) : std::nullopt;
}

std::vector<HostRange> stage_ranges(const Trace& trace, const StageTable& stages) {
  const std::set<std::int64_t> with_library_ranges = processes_with_library_ranges(trace, stages);
  std::vector<std::optional<bool>> is_stage(trace.names.size());
  // Until when a stage is running: by process and thread, and by process and name, for other threads' copies.
  std::map<std::pair<std::int64_t, std::int64_t>, Nanos> thread_busy_until;
  std::map<std::pair<std::int64_t, NameId>, Nanos> name_busy_until;
  const auto extends = [](auto& ends, auto key, Nanos end) {
    const auto [entry, is_new] = ends.try_emplace(key, end);
    return is_new || std::exchange(entry->second, std::max(entry->second, end)) < end;
  };
  std::vector<HostRange> chosen;
  for (const HostRange& range : trace.ranges) {
    const std::string& name = trace.names[range.name];
    std::optional<bool>& known = is_stage[range.name];
    if (!known) known = stages.is_known(name);
    const bool outermost =
        *known && extends(thread_busy_until, std::pair(range.process, range.thread), range.time.end) &&
        extends(name_busy_until, std::pair(range.process, range.name), range.time.end);
    if (outermost ||
        (range.always_span && (!with_library_ranges.contains(range.process) || stages.names_stage(name))))
      chosen.push_back(range);
    limit_spans(chosen.size());
  }
  return chosen;
}

std::vector<HostSpan> host_spans(const Trace& trace, const StageTable& stages) {
  std::map<std::int64_t, std::vector<HostSpan>> by_process;
  for (const HostRange& range : stage_ranges(trace, stages))
    by_process[range.process].push_back(span_of_range(trace, range));
  for (auto& [process, spans] : by_process) mark_batches(spans);

  // There the profiler's steps are an engine's iterations, or mini-batches.
  if (!trace.origin.replica && !trace.origin.is_window) add_profiler_steps(trace, by_process);

  const std::map<std::int64_t, Extent> extents = process_extents(trace);
  for (const auto& [process, extent] : extents) {
    const Interval time = (extents.size() == 1 ? trace.extent : extent).interval();
    by_process.try_emplace(process, 1, span_of_capture(trace, process, time));
  }
  std::vector<HostSpan> spans;
  for (auto& [process, own] : by_process) std::ranges::move(own, std::back_inserter(spans));
  if (spans.empty()) spans.push_back(span_of_capture(trace, 0, trace.extent.interval()));
  std::ranges::stable_sort(spans, {}, [](const HostSpan& span) { return span.time.start; });
  if (has_some_mini_batches(trace, spans)) {
    for (HostSpan& span : spans) span.may_open_step = false;
  }
  return spans;
}

std::map<std::int64_t, Interval> steps_of_capture(const std::vector<HostSpan>& recorded,
                                                  const StageTable& stages) {
  NamePool names;
  std::vector<StageSpan> spans;
  spans.reserve(recorded.size());
  for (const HostSpan& span : recorded)
    spans.push_back({names.intern(stages.stage_of(span.role)), span.step, 0, span.time, span.may_open_step});
  if (std::ranges::none_of(spans, [](const StageSpan& span) { return span.step.has_value(); })) return {};
  assign_steps(spans, {Worker{}});
  std::map<std::int64_t, Interval> steps;
  for (const StageSpan& span : spans) {
    Interval& time = steps.try_emplace(span.step.value_or(0), span.time).first->second;
    time.end = std::max(time.end, span.time.end);
  }
  return steps;
}

bool has_some_mini_batches(const Trace& trace, const std::vector<HostSpan>& spans) {
  if (trace.origin.is_window) return true;
  // The profiler records no annotation that began before its window, so the stage around them is missing.
  return spans.front().source == SpanSource::Capture && !trace.origin.group.empty() &&
         std::ranges::any_of(trace.ranges, [&](const HostRange& range) {
           return trace.names[range.name].starts_with("mini_batch");
         });
}

}  // namespace rlinsight
