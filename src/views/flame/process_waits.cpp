#include "process_waits.h"

#include <algorithm>

#include "rlinsight/trace/activity.h"
#include "rlinsight/trace/launches.h"

namespace rlinsight {
namespace process_waits {
namespace {

struct ThreadWork {
  IntervalSet recorded;
  IntervalSet nodes;          // of autograd's graph
  std::size_t operators = 0;  // outside those
  bool only_runtime = false;
};

void add_outermost(std::vector<Interval>& times, Interval time) {
  if (times.empty() || times.back().end < time.end) times.push_back(time);
}

ThreadWork work_of(const Trace& trace, const std::vector<HostCall>& calls) {
  std::vector<Interval> recorded;
  std::vector<Interval> nodes;
  std::size_t operators = 0;
  for (const HostCall& call : calls) {
    add_outermost(recorded, call.time);
    const bool in_node = !nodes.empty() && call.time.start < nodes.back().end;
    if (in_node || call.kind == HostFrameKind::Python || call.kind == HostFrameKind::Runtime) continue;
    if (trace.names[call.name].starts_with("autograd::engine::evaluate_function")) {
      nodes.push_back(call.time);
    } else {
      ++operators;
    }
  }
  return {IntervalSet(std::move(recorded)), IntervalSet(std::move(nodes)), operators,
          std::ranges::count(calls, HostFrameKind::Runtime, &HostCall::kind) == std::ssize(calls)};
}

// Gives each wait to the thread that launches next, unless that thread is itself waiting for another.
class Blame {
 public:
  explicit Blame(const std::map<ThreadId, ThreadWork>& threads) : threads_(threads) {
    for (const auto& [id, work] : threads) {
      if (work.nodes.length() > 0) autograd_.push_back(id);
    }
  }

  void add(const LaunchWait& wait) {
    const auto launcher = threads_.find(wait.thread);
    if (launcher == threads_.end()) return;
    Interval rest = wait.time;
    if (launcher->second.nodes.parts_within(rest).empty()) {
      for (const ThreadId other : autograd_) {
        const Interval backward = threads_.at(other).nodes.extent_within(rest);
        if (backward.length() <= 0) continue;
        give(wait.thread, {rest.start, backward.start});
        give(other, backward);
        rest.start = backward.end;
      }
    }
    // Autograd's thread can launch nothing until the thread before it has called backward.
    const Interval awake = launcher->second.recorded.extent_within(rest);
    if (wait.previous && *wait.previous != wait.thread && awake.length() > 0) {
      give(*wait.previous, {rest.start, awake.start});
      rest.start = awake.start;
    }
    give(wait.thread, rest);
  }

  std::map<ThreadId, IntervalSet> take() {
    std::map<ThreadId, IntervalSet> sets;
    for (auto& [thread, times] : times_) sets.emplace(thread, IntervalSet(std::move(times)));
    return sets;
  }

 private:
  void give(ThreadId thread, Interval time) {
    if (time.start < time.end) times_[thread].push_back(time);
  }

  const std::map<ThreadId, ThreadWork>& threads_;
  std::vector<ThreadId> autograd_;
  std::map<ThreadId, std::vector<Interval>> times_;
};

// NCCL's watchdog goes on polling the runtime after the rest of the capture has ended.
Interval time_of_host(const std::map<ThreadId, ThreadWork>& threads, Interval device_work) {
  Extent all;
  Extent job;
  for (const auto& [id, work] : threads) {
    const std::vector<Interval>& parts = work.recorded.parts();
    if (parts.empty()) continue;
    all.add({parts.front().start, parts.back().end});
    if (!work.only_runtime) job.add({parts.front().start, parts.back().end});
  }
  if (job.empty()) return all.empty() ? Interval{} : all.interval();
  job.add(device_work.clipped_to(all.interval()));
  return job.interval();
}

void find_device_waits(const Trace& trace, std::int64_t process,
                       const std::map<ThreadId, ThreadWork>& threads, ProcessWaits& waits) {
  const Activity activity =
      activity_of(trace, [process](const DeviceStream& stream) { return stream.process == process; });
  if (activity.window.empty()) return;
  Interval recorded = time_of_host(threads, activity.window.interval());
  recorded.start = std::max(recorded.start, end_of_unrecorded_work(trace, process).value_or(recorded.start));
  if (const auto stop = device_recording_stop(trace, process))
    recorded.end = std::min(recorded.end, stop->time);
  if (recorded.end <= recorded.start) return;

  const IntervalSet busy = activity.compute.united(activity.comm).united(activity.copy);
  Blame blame(threads);
  for (const LaunchWait& wait : launch_waits_of(trace, process, IntervalSet({recorded}).without(busy)))
    blame.add(wait);
  waits.recorded = recorded;
  waits.by_thread = blame.take();
}

}  // namespace
}  // namespace process_waits

ProcessWaits waits_of_process(const Trace& trace, const ThreadCalls& calls, std::int64_t process) {
  std::map<ThreadId, process_waits::ThreadWork> threads;
  ProcessWaits waits;
  std::size_t most_operators = 0;
  for (const ThreadId id : calls.ids()) {
    if (trace.threads[id].process != process) continue;
    const auto& work = threads.emplace(id, process_waits::work_of(trace, calls[id])).first->second;
    if (work.operators > most_operators) waits.calls_backward = id;
    most_operators = std::max(most_operators, work.operators);
  }
  for (const auto& [id, work] : threads) {
    if (waits.calls_backward && id != *waits.calls_backward && work.nodes.length() > 0)
      waits.backward = waits.backward.united(work.nodes);
  }
  process_waits::find_device_waits(trace, process, threads, waits);
  return waits;
}

}  // namespace rlinsight
