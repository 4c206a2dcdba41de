#pragma once

#include "../timer_table.h"
#include "rlinsight/report/view.h"

namespace rlinsight::log_view {

struct FoundRuns {
  std::vector<Run> runs;  // by name
  Diagnostics diagnostics;
  std::size_t files = 0;  // that are logs, usable or not
};

// Finds and reads the logs of input.path or baseline.path, and applies the view's filters.
FoundRuns read_runs(const ViewInput& input, const TimerTable& table);

}  // namespace rlinsight::log_view
