#pragma once

#include <vector>

#include "detail.h"
#include "rlinsight/trace/activity.h"

namespace rlinsight {

// Packs a capture's events into about `budget` bytes, folding neighbours as little as that allows.
// The trace's ops and ranges must be sorted by start. The result's names are the trace's NameIds.
Detail pack_detail(const Trace& trace, const std::vector<Activity>& groups, std::size_t budget);

}  // namespace rlinsight
