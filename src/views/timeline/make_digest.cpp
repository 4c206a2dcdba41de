#include "make_digest.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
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
#include "rlinsight/base/spare_threads.h"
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

  // Of the ops that were given to the summer.
  [[nodiscard]] OperatorSums take_sums(Interval time, std::size_t shapes) const {
    constexpr std::size_t kFewestShapes = 16;
    OperatorSums sums = summer.take_sums(std::max(shapes, kFewestShapes));
    sums.iterations = iterations.within(time);
    return sums;
  }

  void add_spans(std::size_t slices, Digest& digest) const {
    const std::vector<Interval> times = work.with_their_work(ranges);
    const IntervalSet gloo = gloo_calls(trace, ranges.front().process);
    IntervalCursor comm(work.activity().comm);
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      Span& span = digest.spans.emplace_back(span_of(ranges[i], times[i]));
      span.number = static_cast<std::uint32_t>(digest.spans.size() - 1);
      span.host_comm = gloo.length_within(span.time);
      if (span.source != SpanSource::StageRange && !stages.is_known(span.role))
        span.phases = phases_of(trace, ranges[i], span.time, work);
      if (!span.has_device_data) continue;
      work.measure(ranges[i], span);
      work.for_each_op_of(ranges[i], span.time, [&](DeviceOpId op) { summer.add(op, comm); });
      span.work = take_sums(span.time, shape_rows);
      span.activity = work.shares_within(span.time, slices);
    }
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
    IntervalCursor comm(work.activity().comm);
    for (std::size_t i = 0; i < times.size(); ++i) {
      Span burst{.time = times[i]};
      work.measure_window(burst);
      // An iteration can spend most of its time on the host, before its work.
      const Interval lead{i == 0 ? span.time.start : times[i - 1].end,
                          i + 1 == times.size() ? span.time.end : times[i].end};
      work.for_each_op_within(times[i], [&](DeviceOpId op) { summer.add(op, comm); });
      digest.bursts.push_back(
          {times[i], burst.figures, std::move(burst.kernels), take_sums(lead, shape_rows / times.size())});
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
void add_host_waits(const Trace& trace, std::int64_t process, const std::vector<GapsOfDevice>& gaps,
                    std::vector<DeviceRow>& rows) {
  if (std::ranges::none_of(trace.launches,
                           [](OptionalId<HostOpId> launch) { return static_cast<bool>(launch); }))
    return;
  for (DeviceRow& row : rows) {
    const bool is_only_user = std::ranges::all_of(trace.streams, [&](const DeviceStream& stream) {
      return stream.device != row.device || stream.process == process;
    });
    const auto own = std::ranges::find(gaps, row.device, &GapsOfDevice::number);
    if (is_only_user) row.host_wait = own == gaps.end() ? 0 : own->host_wait(trace);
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

// Runs steps that change nothing which another of them reads. The longest should be the first.
void side_by_side(const Trace& trace, std::initializer_list<std::function<void()>> steps) {
  // With fewer, starting a thread takes as long as it saves.
  constexpr std::size_t kFewestEvents = 20'000;
  if (trace.ops.size() + trace.host_ops.size() < kFewestEvents) {
    for (const auto& step : steps) step();
  } else {
    run_together(steps);
  }
}

class DigestMaker {
 public:
  DigestMaker(const Trace& trace, const StageTable& stages, const KernelTable& kernels, DigestBudget budget,
              std::span<const Scenario> scenarios)
      : trace_(trace), stages_(stages), budget_(budget), scenarios_(scenarios) {
    side_by_side(trace,
                 {[&] { summer_.emplace(trace, kernels); }, [&] { find_devices(); }, [&] { find_spans(); }});
  }

  Digest make() && {
    Capture& capture = digest_.capture;
    capture.origin = trace_.origin;
    capture.has_wall_clock = trace_.clock == Clock::Wall;
    capture.traces_python = summer_->attribution().traces_python();
    IdleExplainer idle(trace_, stages_, by_process_.size());
    for (const auto& [process, ranges] : by_process_) add_process(process, ranges, idle);
    digest_.shapes = summer_->take_shapes();
    adopt_names(digest_, summer_->attribution());
    return std::move(digest_);
  }

 private:
  void find_devices() {
    groups_.push_back(activity_of(trace_, [](const DeviceStream&) { return true; }));
    digest_.capture.devices = device_rows(trace_, groups_.front());
  }

  void find_spans() {
    std::vector<HostSpan> all = host_spans(trace_, stages_);
    digest_.capture.has_some_mini_batches = has_some_mini_batches(trace_, all);
    // Where the page zooms in beyond the slices, it uses the detail.
    constexpr std::size_t kMostSlices = 16'384;
    slices_ = std::clamp<std::size_t>(std::min(budget_.activity_slices, kMostSlices) / all.size(), 16, 2048);
    shape_rows_ = budget_.shape_rows / all.size();
    digest_.spans.reserve(all.size());
    for (HostSpan& span : all) by_process_[span.process].push_back(std::move(span));
  }

  // What all its spans share. Its activity is then the last of the groups.
  Span open_process(std::int64_t process, const std::vector<HostSpan>& ranges) {
    Span common{.pool = pool_of(trace_, ranges, stages_)};
    if (by_process_.size() > 1) {
      common.process = process;
      common.activity_group = static_cast<std::uint32_t>(groups_.size());
      groups_.push_back(
          activity_of(trace_, [&](const DeviceStream& stream) { return stream.process == process; }));
    }
    common.has_device_data = !groups_.back().window.empty();
    return common;
  }

  void add_process(std::int64_t process, const std::vector<HostSpan>& ranges, IdleExplainer& idle) {
    Capture& capture = digest_.capture;
    const Span common = open_process(process, ranges);
    ProcessWork work(trace_, process, groups_.back(), ranges);
    capture.device_recording_stopped |= work.recording_stop().has_value();
    const ProcessDigest own{trace_, stages_, ranges, work, *summer_, common, shape_rows_};
    std::optional<replay::Program> program;
    const auto measure_spans = [&] {
      own.add_spans(slices_, digest_);
      if (own.is_whole_rollout_capture()) own.find_bursts(digest_);
    };
    const auto make_program = [&] {
      if (budget_.path_cuts)
        program.emplace(replay::program_of(trace_, process, work.requests(), work.gloo_calls()));
    };
    bool lacks_detail = process == by_process_.rbegin()->first;  // it needs the activity of all
    const auto pack = [&] {
      if (std::exchange(lacks_detail, false))
        capture.detail = pack_detail(trace_, groups_, budget_.detail_bytes);
    };
    // Without launches there is hardly a program to make, and its thread has time to spare.
    const auto pack_early = [&] {
      if (work.requests().by_time.empty()) pack();
    };
    side_by_side(trace_, {measure_spans, make_program, pack_early});
    work.forget_requests();

    // Each of these fills in other members of the spans.
    const std::span<Span> spans = std::span(digest_.spans).last(ranges.size());
    const auto record_flow = [&] {
      if (!program) return;
      const replay::FlowRecorder flows(trace_, stages_, scenarios_, *budget_.path_cuts / by_process_.size());
      capture.flows.push_back(
          flows.record(*program, work, summer_->attribution(), spans, own.is_whole_rollout_capture()));
      program.reset();
    };
    const auto explain_idle = [&] {
      const std::vector<GapsOfDevice> gaps = work.find_gaps();
      idle.explain(process, work, gaps, spans, digest_.bursts);
      add_host_waits(trace_, process, gaps, capture.devices);
    };
    const auto add_calls = [&] { record_calls(trace_, process, work, spans, capture.calls); };
    side_by_side(trace_, {record_flow, explain_idle, add_calls, pack});
  }

  const Trace& trace_;
  const StageTable& stages_;
  DigestBudget budget_;
  std::span<const Scenario> scenarios_;
  Digest digest_{.clock = trace_.clock, .base = trace_.base, .identity = trace_.identity};
  std::optional<OperatorSummer> summer_;
  // The first is that of all devices. Where there are several processes, each has one of its own.
  std::vector<Activity> groups_;
  std::map<std::int64_t, std::vector<HostSpan>> by_process_;
  std::size_t slices_ = 0;      // for each span
  std::size_t shape_rows_ = 0;  // likewise
};

}  // namespace

Digest make_digest(const Trace& trace, const StageTable& stages, const KernelTable& kernels,
                   DigestBudget budget, std::span<const Scenario> scenarios) {
  return DigestMaker(trace, stages, kernels, budget, scenarios).make();
}

}  // namespace rlinsight
