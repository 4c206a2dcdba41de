#pragma once

#include <optional>
#include <vector>

#include "expert_calls.h"
#include "imbalance.h"
#include "rlinsight/base/diagnostics.h"

namespace rlinsight {

struct LayerOptions {
  std::optional<GroupListType> type;         // the user's override
  std::optional<std::size_t> gmm_per_layer;  // unset, the calls tell it
  std::optional<std::size_t> layers;         // of a rank, for dumps that do not show them
};

// Turns the dumps' calls into layers, adds the bands whose format already has layers, and works out every
// figure. Nothing if no layer is left.
std::optional<Heatmap> build_heatmap(std::vector<GmmDump> dumps, std::vector<ExpertBand> recorded,
                                     const LayerOptions& options, Diagnostics& diagnostics);

}  // namespace rlinsight
