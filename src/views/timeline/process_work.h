#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "graph/gloo_calls.h"
#include "rlinsight/trace/launches.h"
#include "timeline.h"

namespace rlinsight {

struct UsedDevice {
  std::int64_t number = 0;
  std::span<const DeviceGap> gaps;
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
  // Empty also where its spans do not need them.
  [[nodiscard]] std::span<const Request> requests() const { return requests_; }
  [[nodiscard]] std::span<const GlooCall> gloo_calls() const { return gloo_calls_; }
  [[nodiscard]] std::vector<UsedDevice> used_devices() const;
  [[nodiscard]] Nanos host_wait_of(std::int64_t device) const;

  // Each range ends when the work that it launched has, and the next starts no sooner. They must be by start.
  [[nodiscard]] std::vector<Interval> with_their_work(const std::vector<HostSpan>& ranges) const;

  // How long, within `time` and before the range's first op, the device did work that was launched earlier.
  [[nodiscard]] Nanos time_behind_earlier_work(const HostSpan& range, Interval time) const;

  // The ops that belong to a span that was made of `range` and lasts for `time`.
  [[nodiscard]] std::vector<DeviceOpId> ops_of(const HostSpan& range, Interval time) const;
  // Those that start within it.
  [[nodiscard]] std::vector<DeviceOpId> ops_within(Interval time) const;

  // Fills in the span's device figures and kernels. `range` is what it was made of.
  void measure(const HostSpan& range, Span& span);
  // The same for all the work that lies within span.time.
  void measure_window(Span& span);
  [[nodiscard]] std::vector<ActivityShare> shares_within(Interval time, std::size_t slices) const;

 private:
  struct Device {
    std::int64_t number = 0;
    Activity activity;
    std::vector<DeviceGap> gaps;
    bool is_used = true;
  };

  [[nodiscard]] bool gets_work_by_time(const HostSpan& range) const {
    return requests_.empty() || range.source == SpanSource::Capture;
  }
  template <typename Visit>
  void for_each_request_of(const HostSpan& range, const Visit& visit) const;
  template <typename Visit>
  void for_each_op_of(const HostSpan& range, const Visit& visit) const;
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
  std::vector<Request> requests_;
  std::map<std::int64_t, IntervalSet> spans_by_thread_;

  std::vector<KernelTotal> totals_;  // scratch space, by NameId
  std::vector<NameId> seen_;
};

}  // namespace rlinsight
