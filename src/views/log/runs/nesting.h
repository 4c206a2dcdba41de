#pragma once

#include "../timer_table.h"

namespace rlinsight::log_view {

// Decides from the table and from the run's own sums which timers make up a step, so that no second counts
// twice. Adds the untimed rest, and sets the run's work. Returns the names of the timers that were expected
// to fit into the step and do not.
std::vector<std::string> nest_timers(Run& run, const Framework& framework);

}  // namespace rlinsight::log_view
