#pragma once

#include <functional>

#include "rlinsight/base/intervals.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Lengths of interval unions.
struct DeviceFigures {
  Nanos window = 0;  // first to last work
  Nanos busy = 0;    // any work
  Nanos compute = 0;
  Nanos comm = 0;
  Nanos exposed_comm = 0;  // communication while nothing computes
  Nanos copy = 0;

  DeviceFigures& operator+=(const DeviceFigures& more);
  [[nodiscard]] DeviceFigures divided(std::size_t by) const;
};

// How one slice of a span was spent, in 255ths. The rest of it was idle.
struct ActivityShare {
  std::uint8_t compute = 0;
  std::uint8_t exposed_comm = 0;
  std::uint8_t exposed_copy = 0;
};

// When some of a capture's devices worked, and at what.
struct Activity {
  IntervalSet compute;
  IntervalSet comm;
  IntervalSet copy;
  IntervalSet exposed_comm;
  IntervalSet exposed_copy;  // while neither of the others runs
  Extent window;

  [[nodiscard]] DeviceFigures figures() const;
  [[nodiscard]] DeviceFigures figures_within(Interval range) const;
  [[nodiscard]] std::vector<ActivityShare> shares_within(Interval range, std::size_t slices) const;
  // The stretches of work in `range`. Only a pause of `pause` or longer ends one.
  [[nodiscard]] std::vector<Interval> bursts_within(Interval range, Nanos pause) const;
};

using StreamChoice = std::function<bool(const DeviceStream&)>;

Activity activity_of(const Trace& trace, const StreamChoice& chosen);

}  // namespace rlinsight
