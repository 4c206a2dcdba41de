// Who waits for whom in one process of a capture: its devices for a thread, and a thread for autograd.
#pragma once

#include <map>

#include "rlinsight/trace/host_calls.h"

namespace rlinsight {

struct ProcessWaits {
  // From the first to the last host event, as far as the devices were recorded. Empty without a device.
  Interval recorded;
  // When each thread kept the devices waiting. No moment belongs to two threads.
  std::map<ThreadId, IntervalSet> by_thread;

  OptionalId<ThreadId> calls_backward;
  IntervalSet backward;  // when other threads ran autograd's nodes for it
};

ProcessWaits waits_of_process(const Trace& trace, const ThreadCalls& calls, std::int64_t process);

}  // namespace rlinsight
