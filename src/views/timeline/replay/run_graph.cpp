#include "run_graph.h"

#include <algorithm>
#include <map>

#include "rlinsight/base/intervals.h"
#include "rlinsight/base/spare_threads.h"

namespace rlinsight::replay {
namespace {

// By worker. DiagnosisContext::clock_offsets has only those that are worth a finding.
std::vector<Nanos> fine_clock_offsets(const DiagnosisContext& context) {
  constexpr Nanos kLargestRemainder = 2 * kMillisecond;
  const Graph& graph = context.graph;
  const auto remainder = [&](std::uint32_t lane) {
    return graph.clocks.ahead(lane) - context.clock_offsets[graph.lanes[lane].worker];
  };
  std::map<std::uint32_t, std::vector<std::uint32_t>> sets;
  for (std::uint32_t lane = 0; lane < graph.lanes.size(); ++lane)
    sets[graph.clocks.set_of(lane)].push_back(lane);
  std::vector<Nanos> offsets = context.clock_offsets;
  for (const auto& [set, lanes] : sets) {
    std::vector<Nanos> remainders(lanes.size());
    std::ranges::transform(lanes, remainders.begin(), remainder);
    const Nanos usual = median(std::move(remainders));
    for (const std::uint32_t lane : lanes) {
      const std::uint32_t worker = graph.lanes[lane].worker;
      offsets[worker] = context.clock_offsets[worker] +
                        std::clamp(remainder(lane) - usual, -kLargestRemainder, kLargestRemainder);
    }
  }
  return offsets;
}

// `spans` are the process's, by number.
const Span* span_of_stretch(const Stretch& stretch, Interval time, std::span<const Span* const> spans,
                            bool is_engines) {
  if (stretch.span) {
    const auto found = std::ranges::lower_bound(spans, *stretch.span, {}, &Span::number);
    return found != spans.end() && (*found)->number == *stretch.span ? *found : nullptr;
  }
  if (!is_engines) return nullptr;
  const auto found = std::ranges::find_if(
      spans, [&](const Span* span) { return span->time.start < time.end && time.start < span->time.end; });
  return found != spans.end() ? *found : nullptr;
}

void fill_parts(const DiagnosisContext& context, std::uint32_t own, std::span<const Span*> spans,
                RunGraph& run) {
  const Process& process = run.processes[own];
  const Flow& flow = *process.flow;
  if (!std::ranges::is_sorted(spans, {}, &Span::number)) std::ranges::stable_sort(spans, {}, &Span::number);
  const bool is_engines =
      std::ranges::none_of(flow.stretches, [](const Stretch& one) { return one.span.has_value(); });
  std::uint32_t previous = kNone;
  for (std::uint32_t index = 0; index < flow.stretches.size(); ++index) {
    const Stretch& stretch = flow.stretches[index];
    const auto end_section =
        index + 1 < flow.stretches.size() ? flow.stretches[index + 1].first_section : flow.sections.size();
    Part part{.process = own,
              .worker = process.worker,
              .start = process.first_node + flow.sections[stretch.first_section].first_node,
              .returned = process.first_node + stretch.returned,
              .finished = process.first_node + stretch.finished,
              .first_section = process.first_section + stretch.first_section,
              .end_section = process.first_section + static_cast<std::uint32_t>(end_section),
              .sections = &flow.sections[stretch.first_section]};
    part.span = span_of_stretch(stretch, {process.time_of(part.start), process.time_of(part.finished)}, spans,
                                is_engines);
    part.time = Interval{process.time_of(part.start), process.time_of(part.returned)}.shifted(-process.ahead);
    part.finish = process.time_of(part.finished) - process.ahead;
    if (part.span != nullptr) {
      if (previous != kNone && run.parts[previous].time.end <= part.time.start) part.behind = previous;
      previous = process.first_part + index;
      run.of_spans[context.index_of(*part.span)].push_back(previous);
    }
    run.parts[process.first_part + index] = part;
  }
}

void add_processes(const DiagnosisContext& context, const std::vector<Nanos>& offsets, RunGraph& run) {
  const Timeline& timeline = context.timeline;
  std::vector<std::vector<const Span*>> by_capture = spans_of_captures(timeline);
  std::vector<std::span<const Span*>> by_process;
  std::uint32_t parts = 0;
  for (std::uint32_t index = 0; index < by_capture.size(); ++index) {
    const Capture& capture = timeline.captures[index];
    // Without the others' wall clock, its place among them is unknown.
    if (timeline.wall_clock_time && !capture.has_wall_clock) continue;
    for (std::span<const Span*> rest = by_capture[index]; !rest.empty();) {
      const std::optional<std::int64_t> process = rest.front()->process;
      const std::span<const Span*> spans(rest.begin(),
                                         std::ranges::upper_bound(rest, process, {}, &Span::process));
      rest = rest.subspan(spans.size());
      const auto flow = std::ranges::find(capture.flows, process, &Flow::process);
      if (flow == capture.flows.end()) continue;
      const std::uint32_t worker = spans.front()->worker;
      run.processes.push_back({&*flow, index, worker, run.nodes, run.sections, parts, run.slots,
                               capture.clock_shift, offsets[worker]});
      by_process.push_back(spans);
      run.nodes += static_cast<std::uint32_t>(flow->times.size());
      run.sections += static_cast<std::uint32_t>(flow->sections.size());
      run.slots += flow->slot_count;
      parts += static_cast<std::uint32_t>(flow->stretches.size());
    }
  }
  run.parts.resize(parts);
  run.of_spans.resize(timeline.spans.size());
  for_each_index(by_process.size(), parts,
                 [&](std::uint32_t own) { fill_parts(context, own, by_process[own], run); });
  hold_in(timeline.scratch, run.join_of, run.sections);
  run.join_of.assign(run.sections, kNone);
}

void add_steps(const DiagnosisContext& context, const std::vector<Nanos>& offsets,
               const std::vector<bool>& is_background, RunGraph& run) {
  const Timeline& timeline = context.timeline;
  std::vector<Extent> of_stages(timeline.steps.size());
  std::vector<Extent> of_driver(timeline.steps.size());
  const auto step_index = [&](const Span& span) {
    return static_cast<std::size_t>(timeline.step_of(span) - timeline.steps.data());
  };
  for (const Span& span : timeline.spans) {
    if (!span.step || (timeline.wall_clock_time && !timeline.captures[span.capture].has_wall_clock)) continue;
    const PartList& parts = run.of_spans[context.index_of(span)];
    if (run.has_endless_rollout && span.stage && !parts.empty() && is_background[parts.front()]) continue;
    (span.stage ? of_stages : of_driver)[step_index(span)].add(
        timeline.time_in_step(span).shifted(-offsets[span.worker]));
  }
  for (std::uint32_t index = 0; index < timeline.steps.size(); ++index)
    run.steps.push_back({index, (of_driver[index].empty() ? of_stages : of_driver)[index].interval()});
  for (std::uint32_t index = 0; index < run.parts.size(); ++index) {
    const Part& part = run.parts[index];
    if (part.span == nullptr || !part.span->step || is_background[index]) continue;
    RunStep& step = run.steps[step_index(*part.span)];
    const Nanos leeway = of_driver[step.index].empty() ? kLatestTime / 2 : step.time.length() / 100;
    if (part.time.start >= step.time.start - leeway) step.openers.push_back(index);
    if (part.finish <= step.time.end + leeway) step.closers.push_back(index);
  }
  std::erase_if(run.steps, [](const RunStep& step) { return step.openers.empty() || step.closers.empty(); });
  // Nsight records the driver for the whole run, and the workers for a few steps.
  const auto is_only_drivers = [&](const RunStep& step) {
    return std::ranges::all_of(step.closers, [&](std::uint32_t part) {
      return timeline.workers[run.parts[part].worker].pool == Pool::Driver;
    });
  };
  if (!std::ranges::all_of(run.steps, is_only_drivers)) std::erase_if(run.steps, is_only_drivers);
}

}  // namespace

std::uint32_t RunGraph::part_at(std::uint32_t node) const {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(parts, node, {}, &Part::start) - parts.begin() -
                                    1);
}

std::uint32_t RunGraph::part_of(std::uint32_t section) const {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(parts, section, {}, &Part::first_section) -
                                    parts.begin() - 1);
}

std::uint32_t RunGraph::outlet_of(std::uint32_t section) const {
  const Part& part = parts[part_of(section)];
  return processes[part.process].first_node + part.sections[section - part.first_section].outlet;
}

std::uint32_t RunGraph::section_at(const Part& part, std::uint32_t node) const {
  const std::span<const Section> own = part.own_sections();
  const auto after =
      std::ranges::upper_bound(own, node - processes[part.process].first_node, {}, &Section::first_node);
  return part.first_section + static_cast<std::uint32_t>(after - own.begin() - 1);
}

std::uint32_t RunGraph::add(Join join, std::span<const JoinInput> own) {
  join.first_input = static_cast<std::uint32_t>(inputs.size());
  join.inputs = static_cast<std::uint32_t>(own.size());
  const auto first = inputs.insert(inputs.end(), own.begin(), own.end());
  if (!own.empty())
    std::iter_swap(first, std::ranges::min_element(first, inputs.end(), {}, &JoinInput::slack));
  joins.push_back(join);
  return static_cast<std::uint32_t>(joins.size() - 1);
}

PartList parts_of(const DiagnosisContext& context, const RunGraph& run, const WorkerRun& own) {
  PartList parts;
  for (const Span* span : own.spans)
    std::ranges::copy(run.of_spans[context.index_of(*span)], std::back_inserter(parts));
  return parts;
}

RunGraph run_graph_of(const DiagnosisContext& context) {
  if (unrelated_captures(context.timeline)) return {};
  RunGraph run{.jobs = jobs_of_workers(context.timeline)};
  const std::vector<Nanos> offsets = fine_clock_offsets(context);
  add_processes(context, offsets, run);
  join_calls(context, run);
  add_steps(context, offsets, join_stages(context, run), run);
  put_in_order(run);
  hold_in(context.timeline.scratch, run.order);
  return run;
}

}  // namespace rlinsight::replay
