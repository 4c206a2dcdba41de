// What the launches of a trace tell about one process's device work. Each takes a trace without launches too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "rlinsight/base/interval_set.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Null if none was recorded.
inline const HostOp* launch_of(const Trace& trace, DeviceOpId op) {
  return trace.launches[op] ? &trace.host_ops[*trace.launches[op]] : nullptr;
}

// Finds the job's own call for a launch. That is the launch itself, except that torch_npu launches from a
// queue: there it is the call that fed the queue. It is fastest if the launches come nearly in order.
class RequestingCalls {
 public:
  explicit RequestingCalls(const Trace& trace) : trace_(trace) {}

  HostOpId id_of(HostOpId launch) { return trace_.queued_calls.empty() ? launch : through_queue(launch); }
  const HostOp& of(HostOpId launch) { return trace_.host_ops[id_of(launch)]; }

 private:
  HostOpId through_queue(HostOpId launch);

  const Trace& trace_;
  std::size_t latest_ = 0;  // index into Trace::queued_calls
};

// When the job asked for a device op.
struct Request {
  // Of work that was launched before the capture began.
  static constexpr Nanos kBeforeCapture = std::numeric_limits<Nanos>::min();

  Nanos time = 0;
  DeviceOpId op{};
  OptionalId<HostOpId> call;  // as RequestingCalls finds it
};

struct Requests {
  std::vector<Request> by_time;
  std::set<ThreadId> launchers;  // the threads of their calls
};

// One for each of the process's ops; none if under a fifth of them have a launch. An op without one
// was asked for no later than the next on its stream.
Requests requests_of(const Trace& trace, std::int64_t process);

// A launch that takes longer may have waited for room in the device's queue.
inline constexpr Nanos kLongestFreeLaunch = 30 * kMicrosecond;

// A time in which a device had no work.
struct DeviceGap {
  Interval time;
  OptionalId<HostOpId> launch;           // of the op that ends it
  OptionalId<HostOpId> previous_launch;  // the latest of any op before it

  // The part before that launch. The rest is queued work, or without a launch unknown.
  [[nodiscard]] Interval host_wait(const Trace& trace) const {
    return {time.start,
            launch ? std::clamp(trace.host_ops[*launch].time.start, time.start, time.end) : time.start};
  }
};

inline constexpr Nanos kShortestListedGap = 50 * kMicrosecond;

// By time, from the capture's start to its end: the last follows the last op, and may be empty. A short gap
// is left out if no launch ends it.
std::vector<DeviceGap> gaps_of(const Trace& trace, std::int64_t process, std::int64_t device);

// A time in which a process's devices had no work because `thread` had not finished launching the next op.
struct LaunchWait {
  Interval time;
  ThreadId thread{};
  OptionalId<ThreadId> previous;  // launched the op before
};

// The parts of the `gaps` in the process's device work that wait for a launch, by time. The rest of a gap is
// queued work. Where the next launch is not recorded, as after the last op, its thread is taken to be the one
// that last started an operator.
std::vector<LaunchWait> launch_waits_of(const Trace& trace, std::int64_t process, const IntervalSet& gaps);

// The start of the process's first op, if that had long been queued: behind work that was not recorded.
std::optional<Nanos> end_of_unrecorded_work(const Trace& trace, std::int64_t process);

struct RecordingStop {
  Nanos time = 0;         // the end of the last op
  Nanos last_launch = 0;  // no earlier than that
};

// Set if the process's launches go on, but have no ops. Kineto stops recording the device when its buffers
// are full.
std::optional<RecordingStop> device_recording_stop(const Trace& trace, std::int64_t process);

}  // namespace rlinsight
