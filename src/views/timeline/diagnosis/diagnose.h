#pragma once

#include "../replay/replay_run.h"
#include "diagnosis.h"
#include "rlinsight/base/diagnostics.h"

namespace rlinsight {

// docs/diagnosis.md has the rules. `diagnostics` are those of reading the timeline. With `all_stages` false,
// a filter has removed stages, so the time between the others means nothing.
Diagnosis diagnose_timeline(const Timeline& timeline, const Diagnostics& diagnostics, bool all_stages = true,
                            const ReplayRequest& request = {});

}  // namespace rlinsight
