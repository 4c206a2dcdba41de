#pragma once

#include "../timeline_reader.h"

namespace rlinsight {

// Compares the result with baseline.path: a summary.json, a folder that holds one, or profiles, which
// `profiles` has requested. Throws Error if the baseline cannot be read.
void compare_timelines(const ViewInput& baseline, TimelineReader& profiles, TimelineResult& result,
                       Report& report);

// For a run without a timeline, if a limit is set.
void fail_regression_gate(const Config& config, Report& report);

}  // namespace rlinsight
