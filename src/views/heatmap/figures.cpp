#include "figures.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "missing_loads.h"

namespace rlinsight::experts {
namespace {

using Counts = Eigen::Array<std::int64_t, Eigen::Dynamic, 1>;

Eigen::Map<const Counts> counts_in(const ExpertLayer& layer) {
  return {layer.loads.data(), static_cast<Eigen::Index>(layer.loads.size())};
}

// max / mean - 1, arranged so that equal counts give exactly 0.
template <typename Derived>
double excess_over_mean(const Eigen::ArrayBase<Derived>& counts, std::size_t among) {
  const auto total = static_cast<double>(counts.sum());
  return total > 0 ? static_cast<double>(counts.maxCoeff()) * static_cast<double>(among) / total - 1 : 0;
}

bool is_whole(const ExpertLayer& layer) { return !layer.lost && !layer.partial; }

void measure(ExpertBand& band) {
  for (ExpertLayer& layer : band.layers) {
    const auto counts = counts_in(layer);
    layer.tokens = counts.sum();
    layer.mean = static_cast<double>(layer.tokens) / static_cast<double>(layer.experts());
    layer.max_vio = excess_over_mean(counts, layer.experts());
    layer.hottest = static_cast<std::uint32_t>(std::ranges::max_element(layer.loads) - layer.loads.begin());
    const auto used = static_cast<std::size_t>((counts > 0).count());
    layer.dead =
        layer.lost ? 0 : static_cast<std::uint32_t>(layer.experts() - std::min(used, layer.experts()));
    band.tokens += layer.tokens;
    band.max_vio = std::max(band.max_vio, layer.max_vio);
  }
}

// Layers without tokens are dense or lost, and are left out of the mean.
double mean_max_vio(std::span<const ExpertBand> bands) {
  double sum = 0;
  double layers = 0;
  for (const ExpertBand& band : bands) {
    for (const ExpertLayer& layer : band.layers) {
      sum += layer.max_vio;
      layers += layer.tokens > 0 ? 1 : 0;
    }
  }
  return sum / std::max(layers, 1.0);
}

void add_band(ExpertBand& sum, const ExpertBand& band) {
  sum.layers.resize(std::max(sum.layers.size(), band.layers.size()), {.lost = true, .absent = true});
  for (std::size_t index = 0; index < band.layers.size(); ++index) {
    const auto counts = counts_in(band.layers[index]);
    ExpertLayer& layer = sum.layers[index];
    layer.loads.resize(std::max(layer.loads.size(), band.layers[index].loads.size()));
    Eigen::Map<Counts>(layer.loads.data(), counts.size()) += counts;
    const ExpertLayer& added = band.layers[index];
    layer.lost = layer.lost && added.lost;
    layer.absent = layer.absent && added.absent;
    layer.partial = layer.partial || added.is_damaged();
    layer.summed += added.lost ? 0 : 1;
  }
  if (band.layer_source == LayerSource::Guess) sum.layer_source = LayerSource::Guess;
  sum.calls_left_out += band.calls_left_out;
}

// Whether each rank lists only its own experts. A rank that lists all experts has the same token total in
// every layer of a micro-batch; under expert parallelism the total differs from layer to layer.
bool has_local_experts(std::span<const ExpertBand> bands) {
  std::size_t changes = 0;
  std::size_t pairs = 0;
  for (const ExpertBand& band : bands) {
    for (std::size_t index = 1; index < band.layers.size() && !band.lists_all_experts; ++index) {
      if (!is_whole(band.layers[index - 1]) || !is_whole(band.layers[index])) continue;
      ++pairs;
      changes += band.layers[index - 1].tokens != band.layers[index].tokens ? 1 : 0;
    }
  }
  return bands.front().rank != bands.back().rank && 2 * changes > pairs;
}

// Only the first pipeline stage starts without receiving. Where names give the model's own numbers, the
// stages have different layers, and a sum is right.
bool has_local_layers(std::span<const ExpertBand> bands) {
  const auto first_layer = [](const ExpertBand& band) {
    return std::ranges::find(band.layers, false, &ExpertLayer::absent) - band.layers.begin();
  };
  const auto first_stage = std::ranges::find(bands, false, &ExpertBand::receives_input);
  if (first_stage == bands.end()) return false;
  return std::ranges::any_of(bands, [&](const ExpertBand& band) {
    return band.receives_input && first_layer(band) < std::ssize(first_stage->layers);
  });
}

void compare_ranks(std::span<const ExpertBand> bands, ExpertGroup& group) {
  const auto layers = static_cast<Eigen::Index>(group.sum.layers.size());
  group.layer_rank_imbalance.resize(group.sum.layers.size());
  std::vector<std::int64_t> ranks;
  for (const ExpertBand& band : bands) {
    if (band.rank && (ranks.empty() || ranks.back() != *band.rank)) ranks.push_back(*band.rank);
  }
  if (ranks.size() < 2) return;

  using Table = Eigen::Array<std::int64_t, Eigen::Dynamic, Eigen::Dynamic>;
  Table tokens = Table::Zero(static_cast<Eigen::Index>(ranks.size()), layers);
  Table present = tokens;
  for (const ExpertBand& band : bands) {
    if (!band.rank) continue;
    const Eigen::Index row = std::ranges::lower_bound(ranks, *band.rank) - ranks.begin();
    for (Eigen::Index index = 0; index < std::ssize(band.layers); ++index) {
      const ExpertLayer& layer = band.layers[static_cast<std::size_t>(index)];
      tokens(row, index) += layer.tokens;
      if (is_whole(layer)) present(row, index) = 1;
    }
  }
  // Only layers that all ranks have count, or a rank that lacks one would seem to have less work.
  for (Eigen::Index index = 0; index < layers; ++index) {
    tokens.col(index) *= present.col(index).minCoeff();
    group.layer_rank_imbalance[static_cast<std::size_t>(index)] =
        excess_over_mean(tokens.col(index), ranks.size());
  }
  const Counts by_rank = tokens.rowwise().sum();
  group.rank_imbalance = excess_over_mean(by_rank, ranks.size());
  group.busiest_rank =
      ranks[static_cast<std::size_t>(std::max_element(by_rank.begin(), by_rank.end()) - by_rank.begin())];
}

// Where ranks recorded only their own experts and some ranks are missing, the experts that the sum covers.
std::uint32_t experts_held(std::span<const ExpertBand> bands) {
  const ExpertLayer& layer = bands.front().layers.front();
  if (bands.size() >= std::ranges::min_element(bands, {}, &ExpertBand::expert_ranks)->expert_ranks) return 0;
  return static_cast<std::uint32_t>(std::min(layer.held * bands.size(), layer.loads.size()));
}

void set_held(ExpertBand& sum, std::uint32_t held) {
  for (ExpertLayer& layer : sum.layers) layer.held = held;
}

ExpertGroup group_of(std::span<const ExpertBand> bands, std::size_t first) {
  ExpertGroup group{.sum = {.step = bands.front().step, .role = bands.front().role},
                    .first_band = static_cast<std::uint32_t>(first),
                    .bands = static_cast<std::uint32_t>(bands.size()),
                    .local_experts = has_local_experts(bands),
                    .local_layers = has_local_layers(bands)};
  for (const ExpertBand& band : bands) add_band(group.sum, band);
  set_held(group.sum, experts_held(bands));
  measure(group.sum);
  group.mean_max_vio = mean_max_vio({&group.sum, 1});
  compare_ranks(bands, group);
  if (group.local_layers) {
    group.rank_imbalance = 0;
    group.busiest_rank.reset();
  }
  return group;
}

std::span<const ExpertBand> bands_of(const Heatmap& heatmap, const ExpertGroup& group) {
  return std::span(heatmap.bands).subspan(group.first_band, group.bands);
}

void add_groups(Heatmap& heatmap) {
  const std::span<const ExpertBand> bands = heatmap.bands;
  for (std::size_t first = 0, end = 0; first < bands.size(); first = end) {
    while (end < bands.size() && bands[end].step == bands[first].step && bands[end].role == bands[first].role)
      ++end;
    heatmap.groups.push_back(group_of(bands.subspan(first, end - first), first));
    heatmap.rank_imbalance = std::max(heatmap.rank_imbalance, heatmap.groups.back().rank_imbalance);
  }
}

// Each role's loads over all steps: one band, or one for each rank that has its own experts.
using RoleTotals = std::map<std::optional<std::int64_t>, ExpertBand>;

std::map<std::string, RoleTotals> totals_by_role(const Heatmap& heatmap) {
  std::map<std::string, bool> local;
  for (const ExpertGroup& group : heatmap.groups) local[group.sum.role] |= group.sum_mixes();
  std::map<std::string, RoleTotals> totals;
  for (const ExpertBand& band : heatmap.bands)
    add_band(totals[band.role][local[band.role] ? band.rank : std::nullopt], band);
  for (const ExpertGroup& group : heatmap.groups) {
    if (const std::uint32_t held = group.sum.layers.front().held; held > 0)
      set_held(totals[group.sum.role].begin()->second, held);
  }
  return totals;
}

// By layer, over the experts of all ranks.
std::vector<double> mean_loads(const RoleTotals& totals) {
  std::vector<double> tokens;
  std::vector<double> experts;
  for (const auto& [rank, band] : totals) {
    tokens.resize(std::max(tokens.size(), band.layers.size()));
    experts.resize(tokens.size());
    for (std::size_t index = 0; index < band.layers.size(); ++index) {
      tokens[index] += static_cast<double>(counts_in(band.layers[index]).sum());
      if (!band.layers[index].lost) experts[index] += static_cast<double>(band.layers[index].experts());
    }
  }
  for (std::size_t index = 0; index < tokens.size(); ++index) tokens[index] /= std::max(experts[index], 1.0);
  return tokens;
}

// `place` says whose layer it is. An expert without a token is dead only if `has_all` of the layer's tokens.
void list_experts(const ExpertLayer& layer, double mean, bool has_all, ExpertPlace place, Heatmap& heatmap) {
  auto& hottest = heatmap.hottest;
  for (place.expert = 0; place.expert < layer.loads.size(); ++place.expert) {
    place.tokens = layer.loads[place.expert];
    place.ratio = static_cast<double>(place.tokens) / mean;
    if (place.tokens == 0) {
      heatmap.dead_unknown |= !has_all;
      if (has_all && ++heatmap.dead_experts <= kListedExperts) heatmap.dead.push_back(place);
    } else if (hottest.size() < kListedExperts || place.ratio > hottest.back().ratio) {
      hottest.insert(std::ranges::upper_bound(hottest, place.ratio, std::greater(), &ExpertPlace::ratio),
                     place);
      hottest.resize(std::min(hottest.size(), kListedExperts));
    }
  }
}

void add_hottest_and_dead(Heatmap& heatmap, const std::vector<ExpertBand>& lost) {
  for (const auto& [role, totals] : totals_by_role(heatmap)) {
    const std::vector<double> means = mean_loads(totals);
    for (const auto& [rank, band] : totals) {
      const ExpertPlace whose{role, rank};
      const bool is_sure =
          band.layer_source != LayerSource::Guess && std::ranges::none_of(lost, [&](const ExpertBand& one) {
            return one.role == whose.role && (!whose.rank || one.rank == whose.rank);
          });
      for (std::uint32_t index = 0; index < band.layers.size(); ++index) {
        const ExpertLayer& layer = band.layers[index];
        heatmap.dead_unknown |= layer.lost && !layer.absent;
        if (means[index] > 0 && !layer.lost)
          list_experts(layer, means[index], is_sure && is_whole(layer) && layer.held == 0,
                       {role, rank, index}, heatmap);
      }
    }
  }
}

// Pairs of bands whose experts are the same ones: the sums, or each rank with itself.
using BandPairs = std::vector<std::pair<const ExpertBand*, const ExpertBand*>>;

BandPairs comparable_bands(const Heatmap& heatmap, const ExpertGroup& from, const ExpertGroup& to) {
  if (!from.sum_mixes() && !to.sum_mixes()) return {{&from.sum, &to.sum}};
  BandPairs pairs;
  const auto later = bands_of(heatmap, to);
  for (const ExpertBand& band : bands_of(heatmap, from)) {
    const auto same = std::ranges::lower_bound(later, band.rank, {}, &ExpertBand::rank);
    if (same != later.end() && same->rank == band.rank) pairs.emplace_back(&band, &*same);
  }
  return pairs;
}

std::optional<double> total_variation(const BandPairs& pairs, std::size_t index) {
  std::vector<std::pair<const ExpertLayer*, const ExpertLayer*>> layers;
  double from_tokens = 0;
  double to_tokens = 0;
  for (const auto& [from, to] : pairs) {
    if (index >= std::min(from->layers.size(), to->layers.size())) continue;
    const ExpertLayer& before = from->layers[index];
    const ExpertLayer& after = to->layers[index];
    if (before.lost || after.lost || before.loads.size() != after.loads.size()) continue;
    layers.emplace_back(&before, &after);
    from_tokens += static_cast<double>(before.tokens);
    to_tokens += static_cast<double>(after.tokens);
  }
  if (from_tokens == 0 || to_tokens == 0) return std::nullopt;
  double distance = 0;
  for (const auto& [before, after] : layers)
    distance +=
        (counts_in(*before).cast<double>() / from_tokens - counts_in(*after).cast<double>() / to_tokens)
            .abs()
            .sum();
  return distance / 2;
}

void add_drift_between(Heatmap& heatmap, std::uint32_t from_group, std::uint32_t to_group) {
  const ExpertGroup& from = heatmap.groups[from_group];
  const ExpertGroup& to = heatmap.groups[to_group];
  ExpertDrift drift{to.sum.role, *from.sum.step, *to.sum.step, from_group, to_group};
  const BandPairs pairs = comparable_bands(heatmap, from, to);
  double compared = 0;
  for (std::size_t index = 0; index < std::min(from.sum.layers.size(), to.sum.layers.size()); ++index) {
    const auto distance = total_variation(pairs, index);
    drift.layers.push_back(distance.value_or(0));
    compared += distance ? 1 : 0;
  }
  if (compared == 0) return;
  const Eigen::Map<const Eigen::ArrayXd> distances(drift.layers.data(), std::ssize(drift.layers));
  drift.mean = distances.sum() / compared;
  drift.max = distances.maxCoeff();
  heatmap.drift.push_back(std::move(drift));
}

void add_drift(Heatmap& heatmap) {
  std::map<std::string, std::vector<std::uint32_t>> groups_of_role;
  for (std::uint32_t index = 0; index < heatmap.groups.size(); ++index) {
    const ExpertBand& sum = heatmap.groups[index].sum;
    if (sum.step) groups_of_role[sum.role].push_back(index);
  }
  for (const auto& [role, groups] : groups_of_role) {
    for (std::size_t index = 1; index < groups.size(); ++index)
      add_drift_between(heatmap, groups[index - 1], groups[index]);
  }
}

void add_extremes(Heatmap& heatmap) {
  for (std::uint32_t band = 0; band < heatmap.bands.size(); ++band) {
    heatmap.calls_left_out += heatmap.bands[band].calls_left_out;
    for (std::uint32_t index = 0; index < heatmap.bands[band].layers.size(); ++index) {
      const ExpertLayer& layer = heatmap.bands[band].layers[index];
      heatmap.experts = std::max(heatmap.experts, static_cast<std::uint32_t>(layer.loads.size()));
      if (layer.max_vio > heatmap.max_vio)
        std::tie(heatmap.max_vio, heatmap.worst_band, heatmap.worst_layer) =
            std::tie(layer.max_vio, band, index);
    }
  }
}

}  // namespace

void add_figures(Heatmap& heatmap, const std::vector<ExpertBand>& lost) {
  for (ExpertBand& band : heatmap.bands) measure(band);
  heatmap.mean_max_vio = mean_max_vio(heatmap.bands);
  add_extremes(heatmap);
  add_groups(heatmap);
  note_missing_loads(heatmap, lost);
  add_hottest_and_dead(heatmap, lost);
  add_drift(heatmap);
}

}  // namespace rlinsight::experts
