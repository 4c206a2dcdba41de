#pragma once

#include "rlinsight/base/diagnostics.h"
#include "timeline.h"

namespace rlinsight {

// Notes on what the timeline cannot show: ranks not profiled, devices not recorded, and folded detail.
void note_coverage(const Timeline& timeline, Diagnostics& diagnostics);

}  // namespace rlinsight
