#include "missing_loads.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "rlinsight/base/text.h"

namespace rlinsight::experts {

void note_missing_loads(Heatmap& heatmap, const std::vector<ExpertBand>& lost) {
  std::map<std::string, std::set<std::int64_t>> ranks;
  std::map<std::string, std::vector<std::string>> damaged;  // sources, by role
  for (const std::vector<ExpertBand>* bands : {&lost, &std::as_const(heatmap).bands}) {
    for (const ExpertBand& band : *bands) {
      if (band.rank) ranks[band.role].insert(*band.rank);
      if (band.layers.empty() || std::ranges::any_of(band.layers, &ExpertLayer::is_damaged))
        damaged[band.role].push_back(band.source);
    }
  }
  for (const auto& [role, sources] : damaged) {
    heatmap.gaps.push_back({role, fmt::format("expert loads are missing from {}, first {}",
                                              counted(sources.size(), "dump"), sources.front())});
  }
  for (ExpertGroup& group : heatmap.groups) {
    std::set<std::int64_t> missing = ranks[group.sum.role];
    for (const ExpertBand& band : std::span(heatmap.bands).subspan(group.first_band, group.bands)) {
      // Loads without a rank are those of all ranks.
      if (!band.rank) missing.clear();
      missing.erase(band.rank.value_or(0));
    }
    group.missing_ranks.assign(missing.begin(), missing.end());
  }
}

}  // namespace rlinsight::experts
