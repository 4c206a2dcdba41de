#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "graph/gloo_calls.h"
#include "rlinsight/trace/launches.h"
#include "timeline.h"

namespace rlinsight {

struct GapsOfDevice {
  std::int64_t number = 0;
  bool is_used = true;
  Interval window;  // from its first work to its last
  std::vector<DeviceGap> gaps;

  [[nodiscard]] Nanos host_wait(const Trace& trace) const;  // within the window
};

// The device work of one process of a trace, to be shared out among its spans.
class ProcessWork {
 public:
  // `activity` is that of all its devices together.
  ProcessWork(const Trace& trace, std::int64_t process, Activity activity,
              const std::vector<HostSpan>& spans);

  [[nodiscard]] const Activity& activity() const { return activity_; }
  [[nodiscard]] const std::optional<RecordingStop>& recording_stop() const { return recording_stop_; }
  [[nodiscard]] Interval recorded() const { return recorded_; }
  [[nodiscard]] const Requests& requests() const { return requests_; }
  [[nodiscard]] std::span<const GlooCall> gloo_calls() const { return gloo_calls_; }
  // Frees Requests::by_time. Nothing may be shared out among spans afterwards.
  void forget_requests();
  // They are about as large as the ops, so they are not kept.
  [[nodiscard]] std::vector<GapsOfDevice> find_gaps() const;

  // Each range ends when the work that it launched has, and the next starts no sooner. They must be by start.
  [[nodiscard]] std::vector<Interval> with_their_work(const std::vector<HostSpan>& ranges) const;

  // How long, within `time` and before the range's first op, the device did work that was launched earlier.
  [[nodiscard]] Nanos time_behind_earlier_work(const HostSpan& range, Interval time) const;

  // Visits the ids of the ops that belong to a span that was made of `range` and lasts for `time`.
  template <typename Visit>
  void for_each_op_of(const HostSpan& range, Interval time, const Visit& visit) const {
    if (gets_work_by_time(range)) return for_each_op_within(time, visit);
    for_each_request_of(range, [&](const Request& request) { visit(request.op); });
  }

  // Those that start within it.
  template <typename Visit>
  void for_each_op_within(Interval time, const Visit& visit) const {
    for (const DeviceOpId op :
         IdRange<DeviceOpId>{first_op_from(time.start), first_op_from(std::max(time.start, time.end))}) {
      if (trace_.streams[trace_.ops[op].stream].process == process_) visit(op);
    }
  }

  // Fills in the span's device figures and kernels. `range` is what it was made of.
  void measure(const HostSpan& range, Span& span);
  // The same for all the work that lies within span.time.
  void measure_window(Span& span);
  [[nodiscard]] std::vector<ActivityShare> shares_within(Interval time, std::size_t slices) const;

 private:
  struct Device {
    std::int64_t number = 0;
    Activity activity;
    bool is_used = true;
  };

  [[nodiscard]] bool gets_work_by_time(const HostSpan& range) const {
    return requests_.by_time.empty() || range.source == SpanSource::Capture;
  }
  // Any thread can launch for a span, as autograd's does, unless it is in a span of its own.
  template <typename Visit>
  void for_each_request_of(const HostSpan& range, const Visit& visit) const {
    const bool has_one_thread = spans_by_thread_.size() == 1;
    for (const Request& request : requests_within(range.time)) {
      if (has_one_thread || !is_busy_elsewhere(request, range)) visit(request);
    }
  }
  [[nodiscard]] std::span<const Request> requests_within(Interval time) const;
  [[nodiscard]] bool is_busy_elsewhere(const Request& request, const HostSpan& range) const;
  [[nodiscard]] DeviceOpId first_op_from(Nanos moment) const;
  [[nodiscard]] DeviceFigures own_figures(const HostSpan& range, const Device& device) const;
  void measure_idle(Span& span) const;
  void count_kernel(const DeviceOp& op, Nanos time);
  std::vector<KernelTotal> take_kernels();

  const Trace& trace_;
  std::int64_t process_;
  Activity activity_;
  std::optional<RecordingStop> recording_stop_;
  std::vector<GlooCall> gloo_calls_;
  Interval recorded_;                        // only then does no work mean that a device idled
  Interval job_{-kLatestTime, kLatestTime};  // without the profiler's start and stop
  std::vector<Device> devices_;
  std::size_t used_devices_ = 0;
  Requests requests_;
  std::map<std::int64_t, IntervalSet> spans_by_thread_;  // empty if launches decide nothing

  std::vector<KernelTotal> totals_;  // scratch space, by NameId
  std::vector<NameId> seen_;
};

}  // namespace rlinsight
