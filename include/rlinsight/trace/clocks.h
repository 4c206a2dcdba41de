#pragma once

#include <string_view>
#include <vector>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

struct CaptureClock {
  std::string_view file;
  Clock clock = Clock::Wall;
  Nanos base = 0;         // as in its Trace
  Nanos base_period = 0;  // as in its TraceFormat
  Interval time;          // of its spans, in its own times
};

struct ClockShift {
  Nanos shift = 0;  // added to the capture's times
  bool has_wall_clock = true;
};

// Moves every capture's times to the epoch. One that lacks its base time borrows another's if that fits.
std::vector<ClockShift> common_clock(const std::vector<CaptureClock>& captures, Diagnostics& diagnostics);

}  // namespace rlinsight
