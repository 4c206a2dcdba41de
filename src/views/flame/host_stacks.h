#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "rlinsight/trace/host_calls.h"
#include "rlinsight/trace/spans.h"

// Where the host threads of one capture spent their time, as call stacks.
namespace rlinsight {

// One call stack: its last frame, and the stack of its caller.
struct HostFrame {
  static constexpr std::uint32_t kNoParent = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t parent = kNoParent;  // always a lower index
  NameId name = 0;                   // index into Trace::names
  HostFrameKind kind = HostFrameKind::Operator;
};

// The time during which a stack was the innermost of a thread, in the spans of one role.
struct HostWeight {
  std::uint32_t frame = 0;  // index into HostStacks::frames
  ThreadId thread{};
  std::uint32_t role = 0;  // index into HostStacks::roles
  Nanos self = 0;          // above 0
  Nanos idle = 0;          // the part of `self` in which this thread kept the process's devices waiting
  Nanos waiting = 0;       // the part in which it is known to have slept, or waited for autograd
};

// Of the processes that have a device, in the spans of one role.
struct HostDeviceTime {
  Nanos recorded = 0;
  Nanos waited = 0;  // for the host, whether or not the host was in a recorded call
};

struct HostStacks {
  std::vector<HostFrame> frames;  // no two have the same parent and name
  // The names of the trace's spans; StageTable::stage_of gives their stages. The first is for the time
  // outside every span: Trace::role if the capture has no span, and otherwise empty.
  std::vector<std::string> roles;
  std::vector<HostWeight> weights;           // for each frame, thread and role that has time
  std::vector<HostDeviceTime> device_times;  // by role; empty where idle time is unknown
  std::uint64_t unclosed_calls = 0;
  // Events that outlast the event they start in. From its end on, they continue under its caller.
  std::uint64_t overlapping_events = 0;
};

// Folds the host ops and ranges of a trace read with TraceNeeds::host_ops. A thread's weights add up to
// the time that its events cover. A span's role holds for all the threads of its process.
// With `only`, other times are left out.
HostStacks fold_host_stacks(const Trace& trace, const std::vector<HostSpan>& spans,
                            const std::optional<IntervalSet>& only = {});

}  // namespace rlinsight
