// The expert_imbalance finding. docs/heatmap.md gives the thresholds.
#include "imbalance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "findings.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace experts {
namespace {

constexpr double kHotMaxVio = 1;
constexpr double kBusyRankExcess = 0.25;
// Even a uniform router's loads scatter by about the square root of their mean: 16 ± 4 tokens is 25% by
// chance alone.
constexpr double kChanceDeviations = 6;

bool is_beyond_chance(double excess, double mean) {
  return excess * mean > kChanceDeviations * std::sqrt(mean + 1);
}

// The layers in which one expert is hot, and the worst of them.
struct HotLayers {
  const ExpertBand* band = nullptr;
  HeatmapRow worst;
  std::size_t ranks = 0;  // that `band` should sum; 0 if it is one rank's
  // By number, so that a layer counts once whatever the steps and ranks.
  std::set<std::size_t> hot;
  std::set<std::size_t> all;

  void add(const ExpertBand& other, HeatmapRow row, std::size_t of_ranks = 0) {
    for (std::uint32_t index = 0; index < other.layers.size(); ++index) {
      const ExpertLayer& layer = other.layers[index];
      if (layer.tokens > 0) all.insert(index);
      if (layer.max_vio < kHotMaxVio || !is_beyond_chance(layer.max_vio, layer.mean)) continue;
      hot.insert(index);
      if (band != nullptr && layer.max_vio <= band->layers[worst.layer].max_vio) continue;
      band = &other;
      worst = {row.group, row.band, index};
      ranks = of_ranks;
    }
  }
};

struct StageLoads {
  HotLayers over_ranks;
  HotLayers on_one_rank;
  const ExpertGroup* most_uneven = nullptr;  // between ranks that have their own experts
  std::uint32_t most_uneven_index = 0;

  void add(const Heatmap& heatmap, std::uint32_t index) {
    const ExpertGroup& group = heatmap.groups[index];
    const bool summable = group.bands > 1 && !group.sum_mixes();
    if (summable) over_ranks.add(group.sum, {.group = index}, group.bands + group.missing_ranks.size());
    for (std::uint32_t band = group.first_band; band < group.first_band + group.bands; ++band) {
      // A rank of SGLang serves few requests, or has few of the experts, so only the sum tells.
      if (!summable || !heatmap.bands[band].lists_all_experts)
        on_one_rank.add(heatmap.bands[band], {index, band});
    }
    const double mean = static_cast<double>(group.sum.tokens) / static_cast<double>(group.bands);
    if (group.local_experts && group.rank_imbalance >= kBusyRankExcess &&
        is_beyond_chance(group.rank_imbalance, mean) &&
        (most_uneven == nullptr || group.rank_imbalance > most_uneven->rank_imbalance)) {
      most_uneven = &group;
      most_uneven_index = index;
    }
  }
};

std::string location_text(const ExpertBand& band) {
  return (band.role.empty() ? "" : " in " + band.role) +
         (band.step ? fmt::format(" at step {}", *band.step) : "");
}

Finding hot_expert(const HotLayers& layers) {
  const ExpertBand& band = *layers.band;
  const ExpertLayer& layer = band.layers[layers.worst.layer];
  std::string scope = layers.ranks > 0 ? ", summed over ranks" : "";
  if (layer.summed < layers.ranks)
    scope = fmt::format(", summed over {} of {} ranks", layer.summed, layers.ranks);
  const std::string_view doubt =
      band.layer_source == LayerSource::Guess
          ? " The layer numbers are a guess: they may run on through several micro-batches."
          : "";
  if (band.rank) scope = fmt::format(" on rank {}", *band.rank);
  return {.kind = &finding_kinds::kExpertImbalance,
          .message = fmt::format(
              "Expert {} of layer {} gets {:.1f} times the mean load{}{} ({} of {} tokens, MaxVio "
              "{:.2f}); an expert gets twice the mean or more in {} of {}.{}",
              layer.hottest, layers.worst.layer, layer.max_vio + 1, location_text(band), scope,
              with_commas(layer.loads[layer.hottest]), with_commas(layer.tokens), layer.max_vio,
              layers.hot.size(), counted(layers.all.size(), "layer"), doubt),
          .rank = band.rank};
}

std::string busy_rank_message(const ExpertGroup& group) {
  return fmt::format(
      "The experts of rank {} get {:.0f}% more tokens than the mean rank's{}, so the others wait for it.",
      *group.busiest_rank, 100 * group.rank_imbalance, location_text(group.sum));
}

std::optional<HeatmapRow> busiest_row(const Heatmap& heatmap, std::uint32_t index) {
  const ExpertGroup& group = heatmap.groups[index];
  std::optional<HeatmapRow> busiest;
  std::int64_t most = std::numeric_limits<std::int64_t>::min();
  for (std::uint32_t band = group.first_band; band < group.first_band + group.bands; ++band) {
    if (heatmap.bands[band].rank != group.busiest_rank) continue;
    const std::vector<ExpertLayer>& layers = heatmap.bands[band].layers;
    for (std::uint32_t layer = 0; layer < std::min(layers.size(), group.sum.layers.size()); ++layer) {
      const std::int64_t excess = layers[layer].tokens - group.sum.layers[layer].tokens / group.bands;
      if (excess <= most) continue;
      most = excess;
      busiest = {index, band, layer};
    }
  }
  return busiest;
}

std::vector<ExpertImbalance> findings_of(const Heatmap& heatmap, const StageLoads& loads) {
  std::vector<ExpertImbalance> findings;
  const HotLayers& layers = loads.over_ranks.hot.empty() ? loads.on_one_rank : loads.over_ranks;
  if (!layers.hot.empty()) findings.push_back({hot_expert(layers), layers.worst, std::nullopt});
  if (const ExpertGroup* group = loads.most_uneven) {
    if (!findings.empty() && findings.back().rank == group->busiest_rank) {
      findings.back().message += " " + busy_rank_message(*group);
    } else {
      findings.push_back({{.kind = &finding_kinds::kExpertImbalance,
                           .message = busy_rank_message(*group),
                           .rank = group->busiest_rank},
                          std::nullopt,
                          std::nullopt});
    }
    findings.back().busy_rank = busiest_row(heatmap, loads.most_uneven_index);
  }
  return findings;
}

}  // namespace
}  // namespace experts

std::vector<ExpertImbalance> find_expert_imbalance(const Heatmap& heatmap, const StageTable& stages) {
  std::map<std::string, experts::StageLoads> by_stage;
  for (std::uint32_t group = 0; group < heatmap.groups.size(); ++group)
    by_stage[stages.stage_of(heatmap.groups[group].sum.role)].add(heatmap, group);
  std::vector<ExpertImbalance> findings;
  for (const auto& [stage, loads] : by_stage) {
    for (ExpertImbalance& finding : experts::findings_of(heatmap, loads)) {
      if (!stage.empty()) finding.stage = stage;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace rlinsight
