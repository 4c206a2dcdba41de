#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rlinsight/model/heatmap.h"

// What the heatmap picture says.
namespace rlinsight::heatmap_picture {

inline constexpr std::string_view kBetweenParts = " · ";

std::string with_commas(std::int64_t count);
std::vector<std::string> name_parts(const ExpertBand& band);  // "step 3", "actor_update", "rank 0"
std::string extent_line(const Heatmap& heatmap);
std::string worst_line(const Heatmap& heatmap);
std::string expert_axis_title(const Heatmap& heatmap);

}  // namespace rlinsight::heatmap_picture
