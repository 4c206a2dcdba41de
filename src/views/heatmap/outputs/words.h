#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../heatmap.h"

// What the heatmap's summary and picture say alike.
namespace rlinsight::heatmap_words {

// Says "per rank" where findings and the page show the lower figure of a sum over ranks.
std::string_view max_vio_name(const Heatmap& heatmap);

std::string dead_experts_text(const Heatmap& heatmap);

std::size_t layer_count(const ExpertBand& band);

// "module_names", as in summary.json.
std::string_view source_name(LayerSource source);

// Sentences on how the group_lists were read and the layers told apart.
std::vector<std::string> reading_sentences(const Heatmap& heatmap);

}  // namespace rlinsight::heatmap_words
