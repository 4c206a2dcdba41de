#pragma once

#include <vector>

#include "build_heatmap.h"

namespace rlinsight::experts {

// A band for each dump that has calls, with each layer summed over its micro-batches. A band without layers
// is one whose loads are all lost. The dumps' lists must be counts.
std::vector<ExpertBand> sum_micro_batches(std::vector<GmmDump> dumps, const LayerOptions& options,
                                          Diagnostics& diagnostics);

}  // namespace rlinsight::experts
