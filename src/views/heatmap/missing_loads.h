#pragma once

#include "heatmap.h"

namespace rlinsight::experts {

// Once the groups exist: fills their missing ranks, and the heatmap's gaps. `lost` are the dumps of which no
// load could be read.
void note_missing_loads(Heatmap& heatmap, const std::vector<ExpertBand>& lost);

}  // namespace rlinsight::experts
