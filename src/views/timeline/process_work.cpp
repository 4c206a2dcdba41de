#include "process_work.h"

#include <algorithm>
#include <array>
#include <queue>
#include <set>
#include <utility>

#include "rlinsight/base/interval_cursor.h"
#include "rlinsight/base/large_vector.h"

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

// Visits the union of the ops' times, in pieces that do not overlap.
template <typename Visit>
void for_each_piece(const Trace& trace, std::vector<DeviceOpId>& ops, const Visit& visit) {
  if (!std::ranges::is_sorted(ops)) std::ranges::sort(ops);
  Nanos covered = -kLatestTime;
  for (const DeviceOpId op : ops) {
    const Interval piece{std::max(trace.ops[op].time.start, covered), trace.ops[op].time.end};
    if (piece.length() <= 0) continue;
    visit(piece);
    covered = piece.end;
  }
}

}  // namespace

Nanos GapsOfDevice::host_wait(const Trace& trace) const {
  Nanos sum = 0;
  for (const DeviceGap& gap : gaps) sum += gap.host_wait(trace).clipped_to(window).length();
  return sum;
}

ProcessWork::ProcessWork(const Trace& trace, std::int64_t process, Activity activity,
                         const std::vector<HostSpan>& spans)
    : trace_(trace),
      process_(process),
      activity_(std::move(activity)),
      recording_stop_(device_recording_stop(trace, process)),
      gloo_calls_(gloo_calls_of(trace, process)),
      requests_(requests_of(trace, process)) {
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
    devices_.push_back({number, numbers.size() == 1 ? activity_ : activity_of(trace, is_own)});
    busiest = std::max(busiest, devices_.back().activity.figures().busy);
  }
  // A rank that copies one tensor to a peer's device must not seem half idle for it.
  for (Device& device : devices_) device.is_used = device.activity.figures().busy >= busiest / 100;
  used_devices_ = static_cast<std::size_t>(std::ranges::count_if(devices_, &Device::is_used));

  // A whole capture gets all work, and needs launches only for its annotations.
  if (spans.front().source == SpanSource::Capture && trace.ranges.empty()) return;
  std::map<std::int64_t, std::vector<Interval>> times;
  for (const HostSpan& span : spans) times[span.thread].push_back(span.time);
  for (auto& [thread, own] : times) spans_by_thread_.emplace(thread, std::move(own));
}

void ProcessWork::forget_requests() {
  // malloc would keep the pages for this thread, and the steps that follow run on others.
  constexpr std::size_t kFewestDiscarded = 250'000;
  std::vector<Request> requests = std::exchange(requests_.by_time, {});
  if (requests.size() >= kFewestDiscarded) discard_pages(std::as_writable_bytes(std::span(requests)));
}

std::vector<GapsOfDevice> ProcessWork::find_gaps() const {
  std::vector<GapsOfDevice> all;
  all.reserve(devices_.size());
  for (const auto& [number, activity, is_used] : devices_)
    all.push_back({number, is_used, activity.window.interval(), gaps_of(trace_, process_, number)});
  return all;
}

std::span<const Request> ProcessWork::requests_within(Interval time) const {
  if (spans_by_thread_.empty()) return {};
  const std::vector<Request>& all = requests_.by_time;
  const auto first = std::ranges::lower_bound(all, time.start, {}, &Request::time);
  return {first, std::ranges::lower_bound(first, all.end(), time.end, {}, &Request::time)};
}

bool ProcessWork::is_busy_elsewhere(const Request& request, const HostSpan& range) const {
  if (!request.call) return false;
  const std::int64_t thread = trace_.threads[trace_.host_ops[*request.call].thread].thread;
  if (thread == range.thread) return false;
  const auto own = spans_by_thread_.find(thread);
  return own != spans_by_thread_.end() && own->second.contains(request.time);
}

DeviceOpId ProcessWork::first_op_from(Nanos moment) const {
  const auto op =
      std::ranges::lower_bound(trace_.ops, moment, {}, [](const DeviceOp& one) { return one.time.start; });
  return static_cast<DeviceOpId>(op - trace_.ops.begin());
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
    for_each_request_of(range, [&](const Request& request) {
      time.end = std::max(time.end, trace_.ops[request.op].time.end);
    });
    running.emplace(range.time.end, time.end);
    times.push_back(time);
  }
  return times;
}

// Measured against the device's own sets, since on Ascend those are the vendor's, and since another span's
// compute hides communication too.
DeviceFigures ProcessWork::own_figures(const HostSpan& range, const Device& device) const {
  std::array<std::vector<DeviceOpId>, 3> by_kind;
  Extent window;
  for_each_request_of(range, [&](const Request& request) {
    const DeviceOp& op = trace_.ops[request.op];
    if (trace_.streams[op.stream].device != device.number) return;
    append_to_large(by_kind.at(static_cast<std::size_t>(op.kind)), request.op);
    // Copies do not widen the vendor's window.
    if (trace_.vendor.empty() || op.kind != WorkKind::Copy) window.add(op.time);
  });
  DeviceFigures figures{.window = window.interval().length()};
  IntervalCursor compute(device.activity.compute);
  for_each_piece(trace_, by_kind[0], [&](Interval piece) {
    figures.compute += trace_.vendor.empty() ? piece.length() : compute.length_within(piece);
  });
  IntervalCursor comm(device.activity.comm);
  IntervalCursor exposed_comm(device.activity.exposed_comm);
  for_each_piece(trace_, by_kind[1], [&](Interval piece) {
    figures.comm += comm.length_within(piece);
    figures.exposed_comm += exposed_comm.length_within(piece);
  });
  figures.busy = figures.compute + figures.exposed_comm;
  IntervalCursor exposed_copy(device.activity.exposed_copy);
  for_each_piece(trace_, by_kind[2], [&](Interval piece) {
    figures.copy += piece.length();
    figures.busy += exposed_copy.length_within(piece);
  });
  return figures;
}

void ProcessWork::measure(const HostSpan& range, Span& span) {
  if (gets_work_by_time(range)) return measure_window(span);
  for (const Device& device : devices_) {
    if (device.is_used) span.figures += own_figures(range, device);
  }
  span.lead_in = time_behind_earlier_work(range, span.time);
  for_each_op_of(range, span.time,
                 [&](DeviceOpId op) { count_kernel(trace_.ops[op], trace_.ops[op].time.length()); });
  span.kernels = take_kernels();
  span.figures = span.figures.divided(used_devices_);
  measure_idle(span);
}

void ProcessWork::measure_window(Span& span) {
  for (const Device& device : devices_) {
    if (device.is_used) span.figures += device.activity.figures_within(span.time);
  }
  for_each_op_within(span.time, [&](DeviceOpId op) {
    count_kernel(trace_.ops[op], trace_.ops[op].time.clipped_to(span.time).length());
  });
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
    std::vector<ActivityShare> shares = device.activity.shares_within(time, slices);
    if (used_devices_ == 1) return shares;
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
