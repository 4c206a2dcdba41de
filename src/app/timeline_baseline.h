#pragma once

#include "views.h"

namespace rlinsight {

// Compares the report's timeline with baseline.path: a summary.json, a folder that holds one, or profiles.
// Throws Error if the baseline cannot be read.
void compare_timelines(const ViewInput& input, Report& report);

}  // namespace rlinsight
