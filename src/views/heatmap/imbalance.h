#pragma once

#include <optional>
#include <vector>

#include "heatmap.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/report/finding.h"

namespace rlinsight {

// A layer of a band, or of a group's sum.
struct HeatmapRow {
  std::uint32_t group = 0;            // index into Heatmap::groups
  std::optional<std::uint32_t> band;  // index into Heatmap::bands; none for the sum
  std::uint32_t layer = 0;
};

// A finding, with the rows that show it. It has one of them, or both.
struct ExpertImbalance : Finding {
  std::optional<HeatmapRow> hot_expert;
  std::optional<HeatmapRow> busy_rank;  // the layer in which that rank is furthest above the mean rank
};

std::vector<ExpertImbalance> find_expert_imbalance(const Heatmap& heatmap, const StageTable& stages);

}  // namespace rlinsight
