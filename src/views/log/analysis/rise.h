#pragma once

#include "statistics.h"

// Finds where a series grows for good. The model, on logarithms, is
//
//   time = level + elasticity x tokens + size x ramp + noise
//
// where the ramp is 0 before `first`, 1 from `last` on, and straight between. A sudden change has first ==
// last.
namespace rlinsight::log_view {

// On each side of a rise.
inline constexpr std::size_t kFewestSteps = 5;

struct Rise {
  std::size_t first = 0;
  std::size_t last = 0;
  double size = 0;
  bool goes_on = false;  // no level follows it

  [[nodiscard]] double share_at(std::size_t index) const {
    if (index < first) return 0;
    return index >= last ? 1 : static_cast<double>(index - first + 1) / static_cast<double>(last - first + 1);
  }
};

struct Trend {
  std::optional<Rise> rise;  // only if it stands clear of the noise, and lasts to the end
  double elasticity = 0;
  double error = 0;  // the mean of the squared residuals
};

// `tokens` may be empty. No value may be NaN.
Trend find_trend(Values time, Values tokens);

// Gives each value that stands out from its neighbours the index of their median. The others keep their own.
Indexes without_spikes(Values values);

}  // namespace rlinsight::log_view
