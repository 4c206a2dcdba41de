#include "words.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../outputs/words.h"
#include "rlinsight/base/text.h"

namespace rlinsight::heatmap_picture {
namespace {

// A single one is named, since a filter may have chosen it.
void add_numbers(std::vector<std::string>& parts, const std::set<std::int64_t>& numbers,
                 std::string_view noun) {
  if (numbers.size() == 1) parts.push_back(fmt::format("{} {}", noun, *numbers.begin()));
  if (numbers.size() > 1) parts.push_back(counted(numbers.size(), noun));
}

}  // namespace

std::string distinction(const Heatmap& heatmap, const ExpertBand& band) {
  const std::ptrdiff_t index = &band - heatmap.bands.data();
  for (const std::ptrdiff_t neighbour : {index - 1, index + 1}) {
    if (neighbour < 0 || neighbour >= std::ssize(heatmap.bands)) continue;
    const ExpertBand& other = heatmap.bands[static_cast<std::size_t>(neighbour)];
    if (other.step != band.step || other.role != band.role || other.rank != band.rank) continue;
    const std::vector<std::string_view> folders = split(band.source, '/');
    const std::vector<std::string_view> others = split(other.source, '/');
    const auto differing = std::ranges::mismatch(folders, others).in1;
    if (differing != folders.end()) return shortened(*differing, 200);
  }
  return "";
}

std::vector<std::string> name_parts(const Heatmap& heatmap, const ExpertBand& band) {
  std::vector<std::string> parts;
  if (band.step) parts.push_back(fmt::format("step {}", *band.step));
  if (!band.role.empty()) parts.push_back(shortened(band.role, 200));
  if (band.rank) parts.push_back(fmt::format("rank {}", *band.rank));
  if (std::string folder = distinction(heatmap, band); !folder.empty()) parts.push_back(std::move(folder));
  return parts;
}

std::string extent_line(const Heatmap& heatmap) {
  std::set<std::int64_t> steps;
  std::set<std::int64_t> ranks;
  std::set<std::string_view> roles;
  std::set<std::size_t> depths;
  for (const ExpertBand& band : heatmap.bands) {
    if (band.step) steps.insert(*band.step);
    if (band.rank) ranks.insert(*band.rank);
    roles.insert(band.role);
    depths.insert(heatmap_words::layer_count(band));
  }
  std::vector<std::string> parts;
  add_numbers(parts, steps, "step");
  if (roles.size() > 1) parts.push_back(counted(roles.size(), "role"));
  add_numbers(parts, ranks, "rank");
  if (ranks.size() > 1 &&
      std::ranges::any_of(heatmap.groups, [&](const ExpertGroup& one) { return one.bands < ranks.size(); }))
    parts.back().insert(0, "up to ");
  parts.push_back((depths.size() > 1 ? "up to " : "") + counted(*depths.rbegin(), "layer"));
  parts.push_back(counted(heatmap.experts, "expert"));
  parts.push_back(fmt::format("mean MaxVio {:.2f}", heatmap.mean_max_vio));
  if (heatmap.dead_experts > 0) parts.push_back(heatmap_words::dead_experts_text(heatmap));
  return joined(parts, kBetweenParts);
}

std::string worst_line(const Heatmap& heatmap) {
  if (heatmap.max_vio <= 0) return "In every layer, all experts have the same load.";
  const ExpertBand& band = heatmap.bands[heatmap.worst_band];
  const ExpertLayer& layer = band.layers[heatmap.worst_layer];
  std::vector<std::string> place = name_parts(heatmap, band);
  place.push_back(fmt::format("layer {}", heatmap.worst_layer));
  return fmt::format("Worst {} {:.2f} (marked red): {}, where expert {} has {} of {} tokens.",
                     heatmap_words::max_vio_name(heatmap), heatmap.max_vio, joined(place, ", "),
                     layer.hottest, with_commas(layer.loads[layer.hottest]), with_commas(layer.tokens));
}

std::string expert_axis_title(const Heatmap& heatmap) {
  return std::ranges::any_of(heatmap.groups, &ExpertGroup::local_experts) ? "expert within its rank"
                                                                          : "expert";
}

}  // namespace rlinsight::heatmap_picture
