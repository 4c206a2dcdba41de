#include "make_digest.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "detail_packer.h"
#include "graph/record_calls.h"
#include "idle/span_idle.h"
#include "operators/iterations.h"
#include "operators/summer.h"
#include "phases.h"
#include "process_work.h"
#include "replay/record_flow.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

IntervalSet gloo_calls(const Trace& trace, std::int64_t process) {
  std::vector<Interval> calls;
  for (const HostRange& range : trace.ranges) {
    if (range.process == process && trace.names[range.name].starts_with("gloo:")) calls.push_back(range.time);
  }
  return IntervalSet(std::move(calls));
}

Pool pool_of(const Trace& trace, const std::vector<HostSpan>& spans, const StageTable& stages) {
  if (trace.origin.replica) return Pool::Rollout;
  const auto any_range = [&](const auto& fits) {
    return std::ranges::any_of(trace.ranges, [&](const HostRange& range) {
      return range.process == spans.front().process && fits(range, trace.names[range.name]);
    });
  };
  // verl gives its driver no rank, and only the driver times whole stages under short names.
  const auto is_timer = [&](const HostRange& range, const std::string& name) {
    return range.always_span && (name == kStepRole || (!stages.is_known(name) && stages.names_stage(name)));
  };
  if (!trace.origin.rank && any_range(is_timer)) return Pool::Driver;
  const bool is_engine =
      spans.front().source != SpanSource::StageRange &&
      (trace.origin.is_engine || any_range([](const HostRange& /*range*/, const std::string& name) {
         return is_engine_iteration(name);
       }));
  return is_engine ? Pool::Rollout : Pool::Trainer;
}

// Makes the spans of one process.
struct ProcessDigest {
  const Trace& trace;
  const StageTable& stages;
  const std::vector<HostSpan>& ranges;
  ProcessWork& work;
  OperatorSummer& summer;
  Span common;             // what all its spans share
  std::size_t shape_rows;  // for each span
  EngineIterations iterations{trace, ranges.front().process, work};

  [[nodiscard]] OperatorSums sums_of(const std::vector<DeviceOpId>& ops, Interval time,
                                     std::size_t shapes) const {
    constexpr std::size_t kFewestShapes = 16;
    OperatorSums sums = summer.sum(ops, work.activity().comm, std::max(shapes, kFewestShapes));
    sums.iterations = iterations.within(time);
    return sums;
  }

  void add_spans(std::size_t slices, Digest& digest) const {
    const std::vector<Interval> times = work.with_their_work(ranges);
    const IntervalSet gloo = gloo_calls(trace, ranges.front().process);
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      Span& span = digest.spans.emplace_back(span_of(ranges[i], times[i]));
      span.number = static_cast<std::uint32_t>(digest.spans.size() - 1);
      span.host_comm = gloo.length_within(span.time);
      if (span.source != SpanSource::StageRange && !stages.is_known(span.role))
        span.phases = phases_of(trace, ranges[i], span.time, work);
      if (!span.has_device_data) continue;
      work.measure(ranges[i], span);
      span.work = sums_of(work.ops_of(ranges[i], span.time), span.time, shape_rows);
      span.activity = work.shares_within(span.time, slices);
    }
    record_calls(trace, ranges.front().process, work.activity(), work.gloo_calls(),
                 std::span(digest.spans).last(ranges.size()), digest.capture.calls);
    if (common.has_device_data) add_outside_work(IntervalSet(times), digest);
  }

  [[nodiscard]] Span span_of(const HostSpan& range, Interval time) const {
    Span span = common;
    span.role = range.role;
    span.source = range.source;
    span.step = range.step;
    span.may_open_step = range.may_open_step;
    span.time = span.in_job = span.recorded = time;
    span.on_host = range.time;
    span.thread = range.thread;
    span.domain = range.domain;
    return span;
  }

  void add_outside_work(const IntervalSet& spans, Digest& digest) const {
    const IntervalSet gaps = IntervalSet({work.activity().window.interval()}).without(spans);
    for (const Interval gap : gaps.parts()) {
      for (const Interval burst : work.activity().bursts_within(gap, gap.length() / 50)) {
        Span measured{.time = burst};
        work.measure_window(measured);
        digest.outside_work.push_back({burst, measured.figures.busy, common.process});
      }
    }
  }

  // An engine's profiler can stay on for the whole step, so before and after its work it is not idle but off
  // duty. Whether training ran then shows only when all captures are together.
  void find_bursts(Digest& digest) const {
    Span& span = digest.spans.front();
    Span working{.time = work.activity().window.interval()};
    work.measure_window(working);
    // What looks like the profiler's start or stop is part of that.
    if (span.recorded.start == span.in_job.start) span.recorded.start = span.time.start;
    if (!work.recording_stop()) span.recorded.end = span.time.end;
    span.in_job = span.time;
    span.idle_time = working.idle_time;
    const Nanos pause = std::max(span.time.length() / 100, kMillisecond);
    const std::vector<Interval> times = work.activity().bursts_within(span.time, pause);
    for (std::size_t i = 0; i < times.size(); ++i) {
      Span burst{.time = times[i]};
      work.measure_window(burst);
      // An iteration can spend most of its time on the host, before its work.
      const Interval lead{i == 0 ? span.time.start : times[i - 1].end,
                          i + 1 == times.size() ? span.time.end : times[i].end};
      digest.bursts.push_back({times[i], burst.figures, std::move(burst.kernels),
                               sums_of(work.ops_within(times[i]), lead, shape_rows / times.size())});
    }
    if (const auto& stop = work.recording_stop(); stop && !digest.bursts.empty())
      digest.bursts.back().time.end = std::min(stop->last_launch, span.time.end);
  }

  [[nodiscard]] bool is_whole_rollout_capture() const {
    return ranges.front().source == SpanSource::Capture && !common.process && common.has_device_data &&
           (common.pool == Pool::Rollout || stages.stage_of(ranges.front().role) == kRolloutStage);
  }
};

// ROCm numbers a device one way in its events and another in its properties, but a host has one kind as a
// rule.
std::string name_of_device(const Trace& trace, std::int64_t device) {
  std::set<std::string> all;
  std::set<std::string> own;
  for (const DeviceName& one : trace.devices) {
    all.insert(one.name);
    if (one.device == device) own.insert(one.name);
  }
  const std::set<std::string>& names = own.empty() ? all : own;
  return names.size() == 1 ? *names.begin() : "";
}

std::vector<DeviceRow> device_rows(const Trace& trace, const Activity& everything) {
  std::set<std::int64_t> devices;
  for (const DeviceStream& stream : trace.streams) devices.insert(stream.device);
  for (const VendorActivity& vendor : trace.vendor) devices.insert(vendor.device);
  std::vector<DeviceRow> rows;
  for (const std::int64_t device : devices) {
    const auto on_device = [device](const DeviceStream& stream) { return stream.device == device; };
    const DeviceFigures figures =
        devices.size() == 1 ? everything.figures() : activity_of(trace, on_device).figures();
    if (figures.window > 0)
      rows.push_back({.device = device, .figures = figures, .name = name_of_device(trace, device)});
  }
  return rows;
}

// Processes that share a device wait for their hosts at times when the device works for another.
void add_host_waits(const Trace& trace, std::int64_t process, const ProcessWork& work,
                    std::vector<DeviceRow>& rows) {
  if (std::ranges::none_of(trace.launches,
                           [](OptionalId<HostOpId> launch) { return static_cast<bool>(launch); }))
    return;
  for (DeviceRow& row : rows) {
    const bool is_only_user = std::ranges::all_of(trace.streams, [&](const DeviceStream& stream) {
      return stream.device != row.device || stream.process == process;
    });
    if (is_only_user) row.host_wait = work.host_wait_of(row.device);
  }
}

// Keeps only the names that the digest mentions.
void adopt_names(Digest& digest, const Attribution& names) {
  std::vector<std::optional<NameId>> renamed(names.name_count());
  for_each_name(digest, [&](NameId& name) {
    std::optional<NameId>& local = renamed[name];
    if (!local) {
      local = static_cast<NameId>(digest.names.size());
      digest.names.emplace_back(names.name(name));
    }
    name = *local;
  });
}

}  // namespace

Digest make_digest(const Trace& trace, const StageTable& stages, const KernelTable& kernels,
                   DigestBudget budget, std::span<const Scenario> scenarios) {
  Digest digest{.clock = trace.clock, .base = trace.base, .identity = trace.identity};
  // The first is that of all devices. Where there are several processes, each has one of its own.
  std::vector<Activity> groups{activity_of(trace, [](const DeviceStream&) { return true; })};
  Capture& capture = digest.capture;
  capture.origin = trace.origin;
  capture.has_wall_clock = trace.clock == Clock::Wall;
  capture.devices = device_rows(trace, groups.front());

  std::vector<HostSpan> all = host_spans(trace, stages);
  capture.has_some_mini_batches = has_some_mini_batches(trace, all);
  // Where the page zooms in beyond the slices, it uses the detail.
  constexpr std::size_t kMostSlices = 16'384;
  const std::size_t slices =
      std::clamp<std::size_t>(std::min(budget.activity_slices, kMostSlices) / all.size(), 16, 2048);
  const std::size_t shape_rows = budget.shape_rows / all.size();
  OperatorSummer summer(trace, kernels);
  std::map<std::int64_t, std::vector<HostSpan>> by_process;
  for (HostSpan& span : all) by_process[span.process].push_back(std::move(span));
  capture.traces_python = traces_python(trace);
  IdleExplainer idle(trace, stages, by_process.size());
  replay::FlowRecorder flows(trace, stages, summer.attribution(), scenarios,
                             budget.path_cuts.value_or(0) / by_process.size());
  for (const auto& entry : by_process) {
    const std::int64_t process = entry.first;
    Span common{.pool = pool_of(trace, entry.second, stages)};
    if (by_process.size() > 1) {
      common.process = process;
      common.activity_group = static_cast<std::uint32_t>(groups.size());
      groups.push_back(
          activity_of(trace, [&](const DeviceStream& stream) { return stream.process == process; }));
    }
    common.has_device_data = !groups.back().window.empty();
    ProcessWork work(trace, process, groups.back(), entry.second);
    const ProcessDigest own{trace, stages, entry.second, work, summer, common, shape_rows};
    own.add_spans(slices, digest);
    if (own.is_whole_rollout_capture()) own.find_bursts(digest);
    const std::span<Span> spans = std::span(digest.spans).last(entry.second.size());
    idle.explain(process, work, spans, digest.bursts);
    if (budget.path_cuts)
      capture.flows.push_back(flows.record(process, work, spans, own.is_whole_rollout_capture()));
    add_host_waits(trace, process, work, capture.devices);
    capture.device_recording_stopped |= work.recording_stop().has_value();
  }
  capture.detail = pack_detail(trace, groups, budget.detail_bytes);
  capture.shapes = summer.take_shapes();
  adopt_names(digest, summer.attribution());
  return digest;
}

}  // namespace rlinsight
