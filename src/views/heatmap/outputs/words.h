#pragma once

#include <string>
#include <string_view>

#include "../heatmap.h"

// What the heatmap's summary and picture say alike.
namespace rlinsight::heatmap_words {

// Says "per rank" where findings and the page show the lower figure of a sum over ranks.
std::string_view max_vio_name(const Heatmap& heatmap);

std::string dead_experts_text(const Heatmap& heatmap);

}  // namespace rlinsight::heatmap_words
