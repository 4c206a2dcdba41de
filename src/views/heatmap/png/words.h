#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../heatmap.h"

// What the heatmap picture says.
namespace rlinsight::heatmap_picture {

inline constexpr std::string_view kBetweenParts = " · ";

// Where several bands have one step, role and rank, the part of its path that sets this one apart; else
// empty. `band` is one of Heatmap::bands.
std::string distinction(const Heatmap& heatmap, const ExpertBand& band);

// "step 3", "actor_update", "rank 0".
std::vector<std::string> name_parts(const Heatmap& heatmap, const ExpertBand& band);

std::string extent_line(const Heatmap& heatmap);
std::string worst_line(const Heatmap& heatmap);
std::string expert_axis_title(const Heatmap& heatmap);

}  // namespace rlinsight::heatmap_picture
