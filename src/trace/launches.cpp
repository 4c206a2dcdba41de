#include "rlinsight/trace/launches.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// torch_npu launches from a queue, so there the job's own call is the one that fed the queue.
const HostOp& requesting_call(const Trace& trace, HostOpId launch) {
  for (OptionalId<HostOpId> call = launch; call && !trace.queued_calls.empty(); call = trace.parents[*call]) {
    const auto queued = std::ranges::lower_bound(trace.queued_calls, *call, {}, &QueuedCall::dequeue);
    if (queued != trace.queued_calls.end() && queued->dequeue == *call)
      return trace.host_ops[queued->enqueue];
  }
  return trace.host_ops[launch];
}

// The ops that run before the first launched one of their stream, or on a stream without any, of the process.
// `requests` are in order of their ops.
void mark_left_over(const Trace& trace, std::vector<Request>& requests) {
  IdTable<StreamId, char> is_launched_later(trace.streams.size());
  for (const Request& request : requests) {
    if (request.thread) is_launched_later[trace.ops[request.op].stream] = 1;
  }
  bool any_launched = false;
  for (Request& request : requests) {
    char& launched_later = is_launched_later[trace.ops[request.op].stream];
    if (request.thread) {
      any_launched = true;
      launched_later = 0;
    } else if (launched_later != 0 || !any_launched) {
      request.time = Request::kBeforeCapture;
    }
  }
}

// On Ascend, the ranges reach beyond the extent.
Interval time_of_job(const Trace& trace) {
  Extent job = trace.job_extent;
  for (const HostRange& range : trace.ranges) job.add(range.time);
  return job.interval();
}

bool launches_kernels(std::string_view call) {
  const std::string name = lowercase(call);
  return contains(name, "launch") && !contains(name, "host");
}

}  // namespace

const HostOp* launch_of(const Trace& trace, DeviceOpId op) {
  return trace.launches.empty() || !trace.launches[op] ? nullptr : &trace.host_ops[*trace.launches[op]];
}

std::vector<Request> requests_of(const Trace& trace, std::int64_t process) {
  std::vector<Request> requests;
  if (trace.launches.empty()) return requests;
  const auto is_own = [&](const DeviceOp& op) { return trace.streams[op.stream].process == process; };
  requests.reserve(static_cast<std::size_t>(std::ranges::count_if(trace.ops, is_own)));
  std::size_t launched = 0;
  for (const DeviceOpId id : trace.ops.ids()) {
    if (!is_own(trace.ops[id])) continue;
    Request& request = requests.emplace_back(Request{trace.ops[id].time.start, id});
    if (!trace.launches[id]) continue;
    const HostOp& call = requesting_call(trace, *trace.launches[id]);
    request = {call.time.start, id, ThreadId{call.thread}};
    ++launched;
  }
  // With so few, the profiler did not record the calls that launch most kernels, as old Kineto with Triton's.
  if (5 * launched < requests.size()) return {};

  mark_left_over(trace, requests);
  IdTable<StreamId, Nanos> next_request;
  next_request.assign(trace.streams.size(), kLatestTime);
  for (std::size_t i = requests.size(); i-- > 0;) {
    Request& request = requests[i];
    Nanos& next = next_request[trace.ops[request.op].stream];
    if (!request.thread) request.time = std::min(request.time, next);
    next = request.time;
  }
  if (!std::ranges::is_sorted(requests, {}, &Request::time))
    std::ranges::stable_sort(requests, {}, &Request::time);
  return requests;
}

IntervalSet host_waits_of(const Trace& trace, std::int64_t process, std::int64_t device) {
  std::vector<Interval> waits;
  Nanos busy_until = -kLatestTime;
  for (const DeviceOpId id : trace.launches.ids()) {
    const DeviceOp& op = trace.ops[id];
    if (trace.streams[op.stream].process != process || trace.streams[op.stream].device != device) continue;
    if (const HostOp* launch = launch_of(trace, id); launch != nullptr && launch->time.start > busy_until) {
      const Nanos start = busy_until == -kLatestTime ? trace.extent.interval().start : busy_until;
      waits.push_back({start, std::min(launch->time.start, op.time.start)});
    }
    busy_until = std::max(busy_until, op.time.end);
  }
  return IntervalSet(std::move(waits));
}

std::optional<Nanos> end_of_unrecorded_work(const Trace& trace, std::int64_t process) {
  // An idle device starts a kernel within tens of microseconds. A copy can take longer to prepare.
  constexpr Nanos kLongestLatency = kMillisecond;
  std::optional<Nanos> first;
  for (const DeviceOpId id : trace.launches.ids()) {
    const DeviceOp& op = trace.ops[id];
    if (trace.streams[op.stream].process != process) continue;
    const HostOp* const launch = launch_of(trace, id);
    if (launch == nullptr) break;
    // After a long time without any launch, a short delay more likely comes from waking the device.
    const Nanos before_launch = first ? 0 : launch->time.end - time_of_job(trace).start;
    if (op.time.start - launch->time.end < std::max(kLongestLatency, before_launch / 4)) break;
    if (!first) first = op.time.start;
    if (op.kind != WorkKind::Copy) return first;
  }
  return std::nullopt;
}

std::optional<RecordingStop> device_recording_stop(const Trace& trace, std::int64_t process) {
  Extent work;
  Nanos last_answered = -kLatestTime;
  std::int64_t unanswered = 0;
  for (const DeviceOpId id : trace.launches.ids()) {
    if (trace.streams[trace.ops[id].stream].process != process) continue;
    work.add(trace.ops[id].time);
    // An op without a known launch may be that of a later call.
    const HostOp* const launch = launch_of(trace, id);
    unanswered = launch == nullptr ? unanswered - 1 : 0;
    if (launch != nullptr) last_answered = std::max(last_answered, launch->time.end);
  }
  if (work.empty()) return std::nullopt;
  std::map<NameId, bool> is_launch;
  RecordingStop stop{work.interval().end, work.interval().end};
  for (const HostOp& call : trace.host_ops) {
    if (call.time.start < last_answered || call.kind != HostOpKind::Runtime ||
        trace.threads[call.thread].process != process)
      continue;
    const auto [entry, is_new] = is_launch.try_emplace(call.name);
    if (is_new) entry->second = launches_kernels(trace.names[call.name]);
    if (!entry->second) continue;
    stop.last_launch = std::max(stop.last_launch, call.time.end);
    ++unanswered;
  }
  // The last few can miss the capture's end.
  constexpr std::int64_t kFewestLaunches = 10;
  const Nanos rest = std::max(stop.last_launch, time_of_job(trace).end) - stop.time;
  const Nanos least = std::max(kMillisecond, trace.extent.interval().length() / 100);
  return unanswered >= kFewestLaunches && rest >= least ? std::optional(stop) : std::nullopt;
}

}  // namespace rlinsight
