#pragma once

#include <cstdint>
#include <vector>

#include "../idle/host_causes.h"

// Why devices were idle.
namespace rlinsight {

// Of the mean worker with device data, summed over steps. The three parts add up to the stage's idle time.
struct StageIdle {
  Nanos host_wait = 0;
  Nanos queued = 0;
  Nanos unknown = 0;
  std::vector<HostCause> causes;  // of `host_wait`, the largest first

  [[nodiscard]] Nanos whole() const { return host_wait + queued + unknown; }
};

struct ListedGap {
  std::uint32_t stage = 0;
  std::uint32_t span = 0;  // index into Timeline::spans
  IdleGap gap;
};

struct IdleTime {
  std::vector<StageIdle> stages;        // parallel to Timeline::stages
  std::vector<ListedGap> longest_gaps;  // the longest first
};

}  // namespace rlinsight
