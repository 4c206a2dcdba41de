#include "process_work.h"

#include <algorithm>
#include <array>
#include <queue>
#include <set>
#include <utility>

namespace rlinsight {
namespace {

std::set<std::int64_t> devices_of(const Trace& trace, std::int64_t process) {
  std::set<std::int64_t> devices;
  for (const DeviceStream& stream : trace.streams) {
    if (stream.process == process) devices.insert(stream.device);
  }
  for (const VendorActivity& vendor : trace.vendor) devices.insert(vendor.device);
  return devices;
}

Nanos length_in_both(const IntervalSet& few, const IntervalSet& many) {
  Nanos length = 0;
  for (const Interval part : few.parts()) length += many.length_within(part);
  return length;
}

}  // namespace

ProcessWork::ProcessWork(const Trace& trace, std::int64_t process, Activity activity,
                         const std::vector<HostSpan>& spans)
    : trace_(trace),
      process_(process),
      activity_(std::move(activity)),
      recording_stop_(device_recording_stop(trace, process)),
      gloo_calls_(gloo_calls_of(trace, process)) {
  // On Ascend the extent is that of the device's work, and ranges reach beyond it.
  if (trace.vendor.empty()) job_ = trace.job_extent.interval();
  recorded_ = {end_of_unrecorded_work(trace, process).value_or(job_.start),
               recording_stop_ ? recording_stop_->time : job_.end};
  const std::set<std::int64_t> numbers = devices_of(trace, process);
  Nanos busiest = 0;
  for (const std::int64_t number : numbers) {
    const auto is_own = [&](const DeviceStream& stream) {
      return stream.process == process && stream.device == number;
    };
    devices_.push_back({number, numbers.size() == 1 ? activity_ : activity_of(trace, is_own),
                        gaps_of(trace, process, number)});
    busiest = std::max(busiest, devices_.back().activity.figures().busy);
  }
  // A rank that copies one tensor to a peer's device must not seem half idle for it.
  for (Device& device : devices_) device.is_used = device.activity.figures().busy >= busiest / 100;
  used_devices_ = static_cast<std::size_t>(std::ranges::count_if(devices_, &Device::is_used));

  // A whole capture gets all work, and needs launches only for its annotations.
  if (spans.front().source == SpanSource::Capture && trace.ranges.empty()) return;
  requests_ = requests_of(trace, process);
  std::map<std::int64_t, std::vector<Interval>> times;
  for (const HostSpan& span : spans) times[span.thread].push_back(span.time);
  for (auto& [thread, own] : times) spans_by_thread_.emplace(thread, std::move(own));
}

Nanos ProcessWork::host_wait_of(std::int64_t device) const {
  const auto found = std::ranges::find(devices_, device, &Device::number);
  if (found == devices_.end()) return 0;
  Nanos sum = 0;
  for (const DeviceGap& gap : found->gaps)
    sum += gap.host_wait(trace_).clipped_to(found->activity.window.interval()).length();
  return sum;
}

std::vector<UsedDevice> ProcessWork::used_devices() const {
  std::vector<UsedDevice> used;
  for (const Device& device : devices_) {
    if (device.is_used) used.push_back({device.number, device.gaps});
  }
  return used;
}

// Any thread can launch for a span, as autograd's does, unless it is in a span of its own.
template <typename Visit>
void ProcessWork::for_each_request_of(const HostSpan& range, const Visit& visit) const {
  const auto is_busy_elsewhere = [&](const Request& request) {
    if (spans_by_thread_.size() == 1 || !request.thread) return false;
    const auto own = spans_by_thread_.find(trace_.threads[*request.thread].thread);
    return own != spans_by_thread_.end() && own->first != range.thread && own->second.contains(request.time);
  };
  auto request = std::ranges::lower_bound(requests_, range.time.start, {}, &Request::time);
  for (; request != requests_.end() && request->time < range.time.end; ++request) {
    if (!is_busy_elsewhere(*request)) visit(*request);
  }
}

template <typename Visit>
void ProcessWork::for_each_op_of(const HostSpan& range, const Visit& visit) const {
  for_each_request_of(range, [&](const Request& request) { visit(trace_.ops[request.op]); });
}

std::vector<Interval> ProcessWork::with_their_work(const std::vector<HostSpan>& ranges) const {
  using Ends = std::pair<Nanos, Nanos>;  // on the host, and with the work
  std::priority_queue<Ends, std::vector<Ends>, std::greater<>> running;
  Nanos earliest_start = -kLatestTime;
  std::vector<Interval> times;
  times.reserve(ranges.size());
  for (const HostSpan& range : ranges) {
    for (; !running.empty() && running.top().first <= range.time.start; running.pop())
      earliest_start = std::max(earliest_start, running.top().second);
    Interval time{std::max(range.time.start, earliest_start), std::max(range.time.end, earliest_start)};
    for_each_op_of(range, [&](const DeviceOp& op) { time.end = std::max(time.end, op.time.end); });
    running.emplace(range.time.end, time.end);
    times.push_back(time);
  }
  return times;
}

// Measured against the device's own sets, since on Ascend those are the vendor's, and since another span's
// compute hides communication too.
DeviceFigures ProcessWork::own_figures(const HostSpan& range, const Device& device) const {
  std::array<std::vector<Interval>, 3> by_kind;
  Extent window;
  for_each_op_of(range, [&](const DeviceOp& op) {
    if (trace_.streams[op.stream].device != device.number) return;
    by_kind.at(static_cast<std::size_t>(op.kind)).push_back(op.time);
    // Copies do not widen the vendor's window.
    if (trace_.vendor.empty() || op.kind != WorkKind::Copy) window.add(op.time);
  });
  const IntervalSet compute(std::move(by_kind[0]));
  const IntervalSet comm(std::move(by_kind[1]));
  const IntervalSet copy(std::move(by_kind[2]));
  const Activity& all = device.activity;
  DeviceFigures figures{
      .window = window.interval().length(),
      .compute = trace_.vendor.empty() ? compute.length() : length_in_both(compute, all.compute),
      .comm = length_in_both(comm, all.comm),
      .exposed_comm = length_in_both(comm, all.exposed_comm),
      .copy = copy.length()};
  figures.busy = figures.compute + figures.exposed_comm + length_in_both(copy, all.exposed_copy);
  return figures;
}

std::vector<DeviceOpId> ProcessWork::ops_of(const HostSpan& range, Interval time) const {
  if (gets_work_by_time(range)) return ops_within(time);
  std::vector<DeviceOpId> ops;
  for_each_request_of(range, [&](const Request& request) { ops.push_back(request.op); });
  return ops;
}

std::vector<DeviceOpId> ProcessWork::ops_within(Interval time) const {
  std::vector<DeviceOpId> ops;
  auto op = std::ranges::lower_bound(trace_.ops, time.start, {},
                                     [](const DeviceOp& one) { return one.time.start; });
  for (; op != trace_.ops.end() && op->time.start < time.end; ++op) {
    if (trace_.streams[op->stream].process == process_)
      ops.push_back(static_cast<DeviceOpId>(op - trace_.ops.begin()));
  }
  return ops;
}

void ProcessWork::measure(const HostSpan& range, Span& span) {
  if (gets_work_by_time(range)) return measure_window(span);
  for (const Device& device : devices_) {
    if (device.is_used) span.figures += own_figures(range, device);
  }
  span.lead_in = time_behind_earlier_work(range, span.time);
  for_each_op_of(range, [&](const DeviceOp& op) { count_kernel(op, op.time.length()); });
  span.kernels = take_kernels();
  span.figures = span.figures.divided(used_devices_);
  measure_idle(span);
}

void ProcessWork::measure_window(Span& span) {
  for (const Device& device : devices_) {
    if (device.is_used) span.figures += device.activity.figures_within(span.time);
  }
  for (const DeviceOpId op : ops_within(span.time))
    count_kernel(trace_.ops[op], trace_.ops[op].time.clipped_to(span.time).length());
  span.kernels = take_kernels();
  span.figures = span.figures.divided(used_devices_);
  measure_idle(span);
}

void ProcessWork::measure_idle(Span& span) const {
  span.devices = static_cast<std::uint32_t>(used_devices_);
  span.recorded = recorded_.clipped_to(span.time);
  span.in_job = job_.clipped_to(span.time);
  for (const Device& device : devices_) {
    if (device.is_used)
      span.idle_time += span.recorded.length() - device.activity.figures_within(span.recorded).busy;
  }
  span.idle_time /= static_cast<Nanos>(used_devices_);
}

Nanos ProcessWork::time_behind_earlier_work(const HostSpan& range, Interval time) const {
  // An idle device starts a kernel sooner.
  constexpr Nanos kShortestQueue = 100 * kMicrosecond;
  const Request* first = nullptr;
  for_each_request_of(range, [&](const Request& request) {
    if (first == nullptr || request.op < first->op) first = &request;
  });
  if (first == nullptr) return 0;
  const Nanos first_start = trace_.ops[first->op].time.start;
  const Interval before = Interval{time.start, first_start}.clipped_to(time);
  if (before.length() <= 0) return 0;
  const DeviceFigures earlier = activity_.figures_within(before);
  // If the op was not queued, the host waited for the earlier work, but hardly for a collective on another
  // stream.
  if (first_start - first->time < kShortestQueue) return earlier.compute;
  return before.length() - before.clipped_to(recorded_).length() + earlier.busy;
}

std::vector<ActivityShare> ProcessWork::shares_within(Interval time, std::size_t slices) const {
  std::vector<std::array<std::size_t, 3>> sums;
  for (const Device& device : devices_) {
    if (!device.is_used) continue;
    const std::vector<ActivityShare> shares = device.activity.shares_within(time, slices);
    sums.resize(shares.size());
    for (std::size_t i = 0; i < shares.size(); ++i)
      sums[i] = {sums[i][0] + shares[i].compute, sums[i][1] + shares[i].exposed_comm,
                 sums[i][2] + shares[i].exposed_copy};
  }
  const auto mean = [&](std::size_t sum) { return static_cast<std::uint8_t>(sum / used_devices_); };
  std::vector<ActivityShare> means;
  means.reserve(sums.size());
  for (const auto& [compute, comm, copy] : sums) means.push_back({mean(compute), mean(comm), mean(copy)});
  return means;
}

void ProcessWork::count_kernel(const DeviceOp& op, Nanos time) {
  if (totals_.size() <= op.name) totals_.resize(trace_.names.size());
  KernelTotal& total = totals_[op.name];
  if (total.calls == 0) seen_.push_back(op.name);
  total.add({op.name, op.kind, 1, time});
}

std::vector<KernelTotal> ProcessWork::take_kernels() {
  std::vector<KernelTotal> kernels;
  kernels.reserve(seen_.size());
  for (const NameId name : std::exchange(seen_, {})) kernels.push_back(std::exchange(totals_[name], {}));
  return kernels;
}

}  // namespace rlinsight
