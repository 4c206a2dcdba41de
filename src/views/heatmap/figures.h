#pragma once

#include "heatmap.h"

namespace rlinsight::experts {

// Fills in everything that follows from the loads of `heatmap.bands`, which must be in order.
void add_figures(Heatmap& heatmap);

}  // namespace rlinsight::experts
