#include "phases.h"

#include <algorithm>
#include <map>
#include <span>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr std::size_t kMostPhases = 32;

// torch.distributed marks its own calls, and under emit_nvtx every operator is a range.
bool is_jobs_own(const Trace& trace, const HostRange& range) {
  const std::string& name = trace.names[range.name];
  return !range.always_span && trace.names[range.domain] == "default" && !profiler_step_in(name) &&
         !name.starts_with("nccl") && !name.starts_with("gloo:") && !contains(name, ", op_id = ") &&
         !contains(name, ", seq = ");
}

std::vector<const HostRange*> outermost_of(std::span<const HostRange* const> ranges) {
  std::vector<const HostRange*> outermost;
  for (const HostRange* range : ranges) {
    if (outermost.empty() || range->time.start >= outermost.back()->time.end) outermost.push_back(range);
  }
  return outermost;
}

Nanos time_in(const std::vector<const HostRange*>& ranges) {
  Nanos time = 0;
  for (const HostRange* range : ranges) time += range->time.length();
  return time;
}

// Those of the step's thread, or in a whole capture, of the thread that they cover longest.
std::vector<const HostRange*> annotations_in(const Trace& trace, const HostSpan& span) {
  std::map<std::int64_t, std::vector<const HostRange*>> by_thread;
  auto range = std::ranges::lower_bound(trace.ranges, span.time.start, {},
                                        [](const HostRange& one) { return one.time.start; });
  for (; range != trace.ranges.end() && range->time.start < span.time.end; ++range) {
    if (range->process == span.process && span.time.contains(range->time) && is_jobs_own(trace, *range))
      by_thread[range->thread].push_back(&*range);
  }
  if (span.source == SpanSource::ProfilerStep || by_thread.empty()) return by_thread[span.thread];
  return std::ranges::max_element(by_thread, {},
                                  [](const auto& one) { return time_in(outermost_of(one.second)); })
      ->second;
}

// "micro_batch" for "micro_batch3" and "layer" for "layer 12", so that repetitions add up.
std::string without_counter(const std::string& name) {
  const std::size_t digits = name.find_last_not_of("0123456789");
  if (digits == std::string::npos || digits + 1 == name.size()) return name;
  return name.substr(0, name.find_last_not_of(" _-#:=", digits) + 1);
}

}  // namespace

void add_phase(std::vector<Phase>& phases, const Phase& more) {
  const auto known = std::ranges::find(phases, more.name, &Phase::name);
  if (known == phases.end()) {
    if (phases.size() < kMostPhases) phases.push_back(more);
    return;
  }
  known->time += more.time;
  known->extent = {std::min(known->extent.start, more.extent.start),
                   std::max(known->extent.end, more.extent.end)};
}

std::vector<Phase> phases_of(const Trace& trace, const HostSpan& span, Interval time,
                             const ProcessWork& work) {
  const std::vector<const HostRange*> all = annotations_in(trace, span);
  // One around everything, such as "train_step", divides nothing.
  const Nanos nearly_all = time_in(outermost_of(all)) / 20 * 19;
  const auto inner =
      std::ranges::find_if(all, [&](const HostRange* one) { return one->time.length() < nearly_all; });
  const bool has_inner = inner != all.end() && (inner == all.begin() || 2 * nearly_all > span.time.length());
  const std::vector<const HostRange*> chosen =
      outermost_of(std::span(has_inner ? inner : all.begin(), all.end()));

  std::vector<HostSpan> ranges;
  ranges.reserve(chosen.size());
  for (const HostRange* range : chosen) ranges.push_back({.time = range->time, .thread = range->thread});
  const std::vector<Interval> times = work.with_their_work(ranges);
  std::map<std::string, std::size_t> counts;
  for (const HostRange* range : chosen) ++counts[without_counter(trace.names[range->name])];
  std::vector<Phase> phases;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::string& name = trace.names[chosen[i]->name];
    Interval own = times[i].clipped_to(time);
    own.start += work.time_behind_earlier_work(ranges[i], own);
    add_phase(phases, {counts[without_counter(name)] > 1 ? without_counter(name) : name, own, own.length()});
  }
  Nanos covered = 0;
  for (const Phase& phase : phases) covered += phase.time;
  const Nanos own_time = time.length() - work.time_behind_earlier_work(span, time);
  const bool divides = covered >= time.length() / 10 && (phases.size() > 1 || covered < own_time / 10 * 9);
  return divides ? phases : std::vector<Phase>();
}

}  // namespace rlinsight
