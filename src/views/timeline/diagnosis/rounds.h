#pragma once

#include <vector>

#include "diagnosis.h"

namespace rlinsight {

// What one worker did in one stage of one step.
struct Turn {
  std::uint32_t worker = 0;
  const Capture* capture = nullptr;  // of its first span
  std::vector<const Span*> spans;
  Extent extent;
  TimeSplit split;
  Nanos window = 0;  // first to last device work, summed over spans
  bool has_device_data = true;
  bool whole = true;  // nothing of its captures was lost
};

// One stage in one step; if a step has several rollouts, one of them.
// Drivers only wait for workers, so they have a turn only in stages that no worker
// ran.
struct Round {
  std::uint32_t stage = 0;
  std::int64_t step = 0;
  bool is_rollout = false;
  std::vector<Turn> turns;  // by worker
  Nanos longest = 0;        // the longest turn, a driver's included
};

// By step, then stage.
std::vector<Round> rounds_of(const Timeline& timeline);

// The turns that should look alike: those of one replica or of the trainer, in one pipeline stage.
std::vector<std::vector<const Turn*>> peer_groups(const Timeline& timeline, const Round& round);

void add_to(TimeSplit& sum, const TimeSplit& more);
TimeSplit divided(TimeSplit split, std::uint64_t by);

// "37%", with a decimal below 10.
std::string percent_text(Nanos part, Nanos whole);

inline bool at_least(Nanos part, double share, Nanos whole) {
  return static_cast<double>(part) >= share * static_cast<double>(whole);
}

// Differences below this are not worth a finding, however large in proportion.
inline constexpr Nanos kSmallestCost = kMillisecond;

}  // namespace rlinsight
