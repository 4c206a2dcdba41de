#pragma once

#include "heatmap.h"

namespace rlinsight::experts {

// Fills in everything that follows from the loads of `heatmap.bands`, which must be in order.
// `lost` are the dumps of which no load could be read.
void add_figures(Heatmap& heatmap, const std::vector<ExpertBand>& lost);

}  // namespace rlinsight::experts
