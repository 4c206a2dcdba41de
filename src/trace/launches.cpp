#include "rlinsight/trace/launches.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "rlinsight/base/large_vector.h"
#include "rlinsight/base/name_memo.h"
#include "rlinsight/base/search_near.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/host_calls.h"
#include "sort_runs.h"

namespace rlinsight {
namespace {

// The ops that run before the first launched one of their stream, or on a stream without any, of the process.
// `requests` are in order of their ops.
void mark_left_over(const Trace& trace, std::vector<Request>& requests) {
  IdTable<StreamId, char> is_launched_later(trace.streams.size());
  for (const Request& request : requests) {
    if (request.call) is_launched_later[trace.ops[request.op].stream] = 1;
  }
  bool any_launched = false;
  for (Request& request : requests) {
    char& launched_later = is_launched_later[trace.ops[request.op].stream];
    if (request.call) {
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

// The thread that has the process's number, or else the one with the most events.
OptionalId<ThreadId> main_thread_of(const Trace& trace, std::int64_t process) {
  if (const auto main = find_thread(trace, process, trace.origin.pid.value_or(process))) return main;
  IdTable<ThreadId, std::size_t> events(trace.threads.size());
  for (const HostOp& op : trace.host_ops) ++events[op.thread];
  OptionalId<ThreadId> busiest;
  for (const ThreadId id : events.ids()) {
    if (trace.threads[id].process == process && (!busiest || events[id] > events[*busiest])) busiest = id;
  }
  return busiest;
}

// Fills in the threads of the waits at `unknown`. Of the threads with operators, only `launchers` count, if
// there are any.
void infer_threads(const Trace& trace, std::int64_t process, const std::set<ThreadId>& launchers,
                   const std::vector<std::size_t>& unknown, std::vector<LaunchWait>& waits) {
  std::vector<const HostOp*> latest(unknown.size());
  for (const HostOp& op : trace.host_ops) {
    if (op.kind != HostOpKind::Operator || trace.threads[op.thread].process != process) continue;
    const auto next = std::ranges::upper_bound(unknown, op.time.start, {},
                                               [&](std::size_t index) { return waits[index].time.end; });
    if (next == unknown.end() || !(launchers.empty() || launchers.contains(op.thread))) continue;
    const HostOp*& known = latest[static_cast<std::size_t>(next - unknown.begin())];
    if (known == nullptr || known->time.start < op.time.start) known = &op;
  }
  const ThreadId main = launchers.size() == 1 ? *launchers.begin() : *main_thread_of(trace, process);
  OptionalId<ThreadId> before;
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    LaunchWait& wait = waits[unknown[i]];
    if (!wait.previous) wait.previous = before;
    wait.thread = wait.previous ? *wait.previous : main;
    if (latest[i] != nullptr) wait.thread = latest[i]->thread;
    before = wait.thread;
  }
}

// `requests` are in order of their ops.
void time_unlaunched(const Trace& trace, std::vector<Request>& requests) {
  mark_left_over(trace, requests);
  IdTable<StreamId, Nanos> next_request;
  next_request.assign(trace.streams.size(), kLatestTime);
  for (std::size_t i = requests.size(); i-- > 0;) {
    Request& request = requests[i];
    Nanos& next = next_request[trace.ops[request.op].stream];
    if (!request.call) request.time = std::min(request.time, next);
    next = request.time;
  }
}

// Those of a thread that start at `moment` or later.
std::span<const HostOp> calls_from(const Trace& trace, ThreadId thread, Nanos moment) {
  const auto ops = ops_of_thread(trace, thread);
  return {std::ranges::lower_bound(ops, moment, {}, [](const HostOp& op) { return op.time.start; }),
          ops.end()};
}

// As requests_of, but still in order of their ops.
Requests requests_by_op(const Trace& trace, std::int64_t process) {
  if (trace.launches.empty()) return {};
  const auto is_own = [&](DeviceOpId op) { return trace.streams[trace.ops[op].stream].process == process; };
  std::size_t own = 0;
  std::size_t launched = 0;
  for (const DeviceOpId id : trace.ops.ids()) {
    own += is_own(id) ? 1 : 0;
    launched += is_own(id) && trace.launches[id] ? 1 : 0;
  }
  // With so few, the profiler did not record the calls that launch most kernels, as old Kineto with Triton's.
  if (5 * launched < own) return {};

  Requests requests;
  requests.by_time.reserve(own);
  RequestingCalls calls(trace);
  OptionalId<ThreadId> previous;
  for (const DeviceOpId id : trace.ops.ids()) {
    if (!is_own(id)) continue;
    if (!trace.launches[id]) {
      requests.by_time.push_back({trace.ops[id].time.start, id});
      continue;
    }
    const HostOpId call = calls.id_of(*trace.launches[id]);
    requests.by_time.push_back({trace.host_ops[call].time.start, id, call});
    const ThreadId thread = trace.host_ops[call].thread;
    if (std::exchange(previous, thread) != thread) requests.launchers.insert(thread);
  }
  if (launched < own) time_unlaunched(trace, requests.by_time);
  return requests;
}

}  // namespace

HostOpId RequestingCalls::through_queue(HostOpId launch) {
  const std::vector<QueuedCall>& queued = trace_.queued_calls;
  for (OptionalId<HostOpId> call = launch; call; call = trace_.parents[*call]) {
    latest_ =
        partition_point_near(queued, latest_, [&](const QueuedCall& one) { return one.dequeue < *call; });
    if (latest_ < queued.size() && queued[latest_].dequeue == *call) return queued[latest_].enqueue;
  }
  return launch;
}

Requests requests_of(const Trace& trace, std::int64_t process) {
  Requests requests = requests_by_op(trace, process);
  sort_runs(requests.by_time.begin(), requests.by_time.end(),
            [](const Request& one, const Request& other) { return one.time < other.time; });
  return requests;
}

std::vector<DeviceGap> gaps_of(const Trace& trace, std::int64_t process, std::int64_t device) {
  Extent capture = trace.extent;
  capture.add(time_of_job(trace));
  const auto is_own = [&](const DeviceOp& op) {
    return trace.streams[op.stream].process == process && trace.streams[op.stream].device == device;
  };
  std::vector<DeviceGap> gaps;
  // With launches, nearly every op ends one.
  if (!trace.launches.empty())
    gaps.reserve(1 + static_cast<std::size_t>(std::ranges::count_if(trace.ops, is_own)));
  Nanos busy_until = capture.interval().start;
  OptionalId<HostOpId> latest;
  for (const DeviceOpId id : trace.ops.ids()) {
    const DeviceOp& op = trace.ops[id];
    if (!is_own(op)) continue;
    const OptionalId<HostOpId> launch = trace.launches[id];
    if (op.time.start - busy_until >= (launch ? 1 : kShortestListedGap))
      append_to_large(gaps, DeviceGap{{busy_until, op.time.start}, launch, latest});
    busy_until = std::max(busy_until, op.time.end);
    if (launch && (!latest || trace.host_ops[*latest].time.start < trace.host_ops[*launch].time.start))
      latest = launch;
  }
  append_to_large(gaps, DeviceGap{{busy_until, std::max(busy_until, capture.interval().end)}, {}, latest});
  return gaps;
}

std::vector<LaunchWait> launch_waits_of(const Trace& trace, std::int64_t process, const IntervalSet& gaps) {
  if (std::ranges::count(trace.threads, process, &HostThread::process) == 0) return {};
  const auto [requests, launchers] = requests_by_op(trace, process);
  std::vector<LaunchWait> waits;
  std::vector<std::size_t> unknown;
  OptionalId<ThreadId> previous;
  auto next = requests.begin();
  for (Interval gap : gaps.parts()) {
    for (; next != requests.end() && trace.ops[next->op].time.end <= gap.end; ++next) {
      if (next->call) previous = ThreadId{trace.host_ops[*next->call].thread};
    }
    const auto wait_until = [&](Nanos end, ThreadId thread, OptionalId<ThreadId> before) {
      end = std::min(end, gap.end);
      if (end <= gap.start) return false;
      waits.push_back({{gap.start, end}, thread, before});
      gap.start = end;
      return true;
    };
    if (next != requests.end() && next->call) {
      // The two calls differ where torch_npu launches from its queue.
      const HostOpId launch = *trace.launches[next->op];
      wait_until(trace.host_ops[*next->call].time.end, trace.host_ops[*next->call].thread, previous);
      wait_until(trace.host_ops[launch].time.end, trace.host_ops[launch].thread, {});
    } else if (wait_until(next == requests.end() ? gap.end : next->time, {}, previous)) {
      unknown.push_back(waits.size() - 1);
    }
  }
  if (!unknown.empty()) infer_threads(trace, process, launchers, unknown, waits);
  return waits;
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
  NameMemo<bool> verdicts;
  const auto is_launch = [&](const HostOp& call) {
    return call.kind == HostOpKind::Runtime &&
           verdicts.get(call.name, [&] { return launches_kernels(trace.names[call.name]); });
  };
  RecordingStop stop{work.interval().end, work.interval().end};
  for (const ThreadId thread : trace.threads.ids()) {
    if (trace.threads[thread].process != process) continue;
    for (const HostOp& call : calls_from(trace, thread, last_answered)) {
      if (!is_launch(call)) continue;
      stop.last_launch = std::max(stop.last_launch, call.time.end);
      ++unanswered;
    }
  }
  // The last few can miss the capture's end.
  constexpr std::int64_t kFewestLaunches = 10;
  const Nanos rest = std::max(stop.last_launch, time_of_job(trace).end) - stop.time;
  const Nanos least = std::max(kMillisecond, trace.extent.interval().length() / 100);
  return unanswered >= kFewestLaunches && rest >= least ? std::optional(stop) : std::nullopt;
}

}  // namespace rlinsight
