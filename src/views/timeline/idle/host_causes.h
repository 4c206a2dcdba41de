#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"

// What the launching thread was doing while its device waited for it.
namespace rlinsight {

enum class HostActivity : std::uint8_t {
  Unknown,  // nothing was recorded on the thread
  Function,
  Operator,
  Synchronisation,
  GarbageCollection,
  Allocation,
  SmallLaunches,
  HostCollective,  // gloo
};

struct HostCause {
  HostActivity activity = HostActivity::Unknown;
  std::string name;  // the function or operator; of a synchronisation or allocation, who called it
  Nanos time = 0;
  std::uint64_t gaps = 0;
};

// One stretch in which a device had no work.
struct IdleGap {
  Interval time;
  Nanos host_wait = 0;  // the part of it before the next launch
  HostCause cause;
  std::vector<std::string> stack;  // of the launching thread, the outermost frame first
};

}  // namespace rlinsight
