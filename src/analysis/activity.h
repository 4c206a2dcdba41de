#pragma once

#include <functional>

#include "rlinsight/analysis/intervals.h"
#include "rlinsight/model/trace.h"

namespace rlinsight {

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
};

using StreamChoice = std::function<bool(const DeviceStream&)>;

Activity activity_of(const Trace& trace, const StreamChoice& chosen);

}  // namespace rlinsight
