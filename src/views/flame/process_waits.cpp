#include "process_waits.h"

#include <algorithm>

#include "rlinsight/trace/activity.h"
#include "rlinsight/trace/hand_over.h"

namespace rlinsight {
namespace process_waits {
namespace {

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

void find_device_waits(const Trace& trace, std::int64_t process, const HandOver& hand_over,
                       ProcessWaits& waits) {
  const Activity activity =
      activity_of(trace, [process](const DeviceStream& stream) { return stream.process == process; });
  if (activity.window.empty()) return;
  Interval recorded = time_of_host(hand_over.threads(), activity.window.interval());
  recorded.start = std::max(recorded.start, end_of_unrecorded_work(trace, process).value_or(recorded.start));
  if (const auto stop = device_recording_stop(trace, process))
    recorded.end = std::min(recorded.end, stop->time);
  if (recorded.end <= recorded.start) return;

  const IntervalSet busy = activity.compute.united(activity.comm).united(activity.copy);
  std::map<ThreadId, std::vector<Interval>> times;
  for (const LaunchWait& wait : launch_waits_of(trace, process, IntervalSet({recorded}).without(busy))) {
    for (const ThreadShare& share : hand_over.shares_of(wait)) times[share.thread].push_back(share.time);
  }
  waits.recorded = recorded;
  for (auto& [thread, own] : times) waits.by_thread.emplace(thread, std::move(own));
}

}  // namespace
}  // namespace process_waits

ProcessWaits waits_of_process(const Trace& trace, const ThreadCalls& calls, std::int64_t process) {
  const HandOver hand_over(trace, calls, process);
  ProcessWaits waits;
  std::size_t most_operators = 0;
  for (const auto& [id, work] : hand_over.threads()) {
    if (work.operators > most_operators) waits.calls_backward = id;
    most_operators = std::max(most_operators, work.operators);
  }
  for (const auto& [id, work] : hand_over.threads()) {
    if (waits.calls_backward && id != *waits.calls_backward && work.nodes.length() > 0)
      waits.backward = waits.backward.united(work.nodes);
  }
  process_waits::find_device_waits(trace, process, hand_over, waits);
  return waits;
}

}  // namespace rlinsight
