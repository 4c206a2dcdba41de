#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/time.h"

// What the launching thread was doing while its device waited for it.
namespace rlinsight {

enum class HostActivity : std::uint8_t {
  Unknown,  // nothing that could be named was recorded on the thread
  Function,
  Operator,
  Synchronisation,
  GarbageCollection,
  Allocation,
  SmallLaunches,
  HostCollective,  // gloo
  DataLoading,
  Profiler,
};

struct HostCause {
  HostActivity activity = HostActivity::Unknown;
  // The function or operator; of a synchronisation or allocation, who called it. Empty if that is not known,
  // and for the sum of an activity's smaller causes.
  std::string name;
  Nanos time = 0;
  std::uint64_t gaps = 0;
};

// One stretch in which a device had no work.
struct IdleGap {
  Interval time;
  Nanos host_wait = 0;  // the part of it before the next launch
  // These two are empty if most of it is queued work, or if the next op has no launch.
  HostCause cause;
  std::vector<std::string> stack;  // of the launching thread, the outermost frame first
  Nanos queued = 0;                // the part after the start of that launch
};

// What is known about the idle time within some interval, as means over a process's devices.
struct IdleParts {
  Nanos host_wait = 0;
  Nanos queued = 0;
  std::vector<HostCause> causes;
  std::vector<IdleGap> longest_gaps;

  void add(const IdleParts& more);
};

// Adds up causes of one activity and name, and puts the largest first. Beyond the `most_named` largest,
// causes lose their names and are added up by activity.
std::vector<HostCause> merged_causes(std::vector<HostCause> causes, std::size_t most_named);

// "garbage_collection"
std::string_view host_activity_name(HostActivity activity);

// What follows "the host spent 5 ms": "in collate (data.py:12)", "on a synchronisation called by aten::item".
std::string host_cause_words(const HostCause& cause);

// The same for a table, also where the host is not the cause: "queued work".
std::string idle_gap_words(const IdleGap& gap);

}  // namespace rlinsight
