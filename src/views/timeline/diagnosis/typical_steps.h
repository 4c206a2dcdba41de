#pragma once

#include "../timeline_result.h"
#include "rlinsight/report/logged_steps.h"

namespace rlinsight {

// Where the log of the run lies beside its profiles: answers how typical the profiled steps are and how much
// the profiler slowed them, and tells `link` which steps they are.
void link_with_log(TimelineResult& result, StepLink& link);

}  // namespace rlinsight
