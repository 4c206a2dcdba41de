#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "rlinsight/base/stage_table.h"
#include "rlinsight/trace/trace.h"

// Where the host threads of one capture spent their time, as call stacks.
namespace rlinsight {

enum class HostFrameKind : std::uint8_t { Operator, Python, Runtime, Annotation };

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
  Nanos idle = 0;          // the part of `self` in which no device worked; 0 without device data
};

struct HostStacks {
  std::vector<HostFrame> frames;  // no two have the same parent and name
  // The names of the trace's spans; StageTable::stage_of gives their stages. The first is for the time
  // outside every span: Trace::role if the capture has no span, and otherwise empty.
  std::vector<std::string> roles;
  std::vector<HostWeight> weights;  // one for each frame, thread and role that has time
  bool has_device_data = false;     // false: idle time is unknown
  // Events that outlast the event they start in. From its end on, they continue under its caller.
  std::uint64_t overlapping_events = 0;
};

// Folds the host ops and ranges of a trace read with TraceNeeds::host_ops. A thread's weights add up to
// the time that its events cover. A span's role holds for all the threads of its process.
// With `only`, other times are left out.
HostStacks fold_host_stacks(const Trace& trace, const StageTable& stages,
                            const std::optional<IntervalSet>& only = {});

}  // namespace rlinsight
