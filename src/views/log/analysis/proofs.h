#pragma once

#include <string>
#include <vector>

#include "../run.h"
#include "rlinsight/report/lead.h"

// The few bars that prove a finding on the first screen of a report. They have the figures of its message.
namespace rlinsight::log_view {

BarChart::Bar time_bar(std::string label, double seconds, bool is_marked = false);

struct TimerChange {
  const Timer* timer = nullptr;
  double was = 0;
  double is = 0;
};

// Two bars for each of the first few timers. `when` is such as "at step 61".
BarChart before_and_after(const std::vector<TimerChange>& changes, const std::string& when);

// Keeps the longest bars, and any that is marked. The longest comes first.
void keep_longest(BarChart& chart);

}  // namespace rlinsight::log_view
