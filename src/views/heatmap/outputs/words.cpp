#include "words.h"

#include <algorithm>

#include "rlinsight/base/text.h"

namespace rlinsight::heatmap_words {

std::string_view max_vio_name(const Heatmap& heatmap) {
  return heatmap.bands.size() > heatmap.groups.size() ? "per-rank MaxVio" : "MaxVio";
}

// Roles may be different models, so expert 3 of the actor need not be expert 3 of the critic.
std::string dead_experts_text(const Heatmap& heatmap) {
  const bool several_roles = std::ranges::any_of(
      heatmap.bands, [&](const ExpertBand& band) { return band.role != heatmap.bands.front().role; });
  return counted(heatmap.dead_experts, "dead expert") +
         (several_roles && heatmap.dead_experts > 1 ? " (counted once per role)" : "");
}

}  // namespace rlinsight::heatmap_words
