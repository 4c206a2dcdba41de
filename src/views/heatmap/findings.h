#pragma once

#include <array>

#include "rlinsight/report/finding.h"

// What the heatmap view can find. docs/heatmap.md has the rules.
namespace rlinsight::finding_kinds {

inline constexpr FindingKind kExpertImbalance{"expert_imbalance"};

inline constexpr std::array kOfHeatmap{&kExpertImbalance};

}  // namespace rlinsight::finding_kinds
