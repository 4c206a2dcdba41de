#include "build_heatmap.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "figures.h"
#include "group_lists.h"
#include "layers.h"
#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace experts {
namespace {

void add_layered_bands(std::vector<GmmDump>& dumps, std::size_t gmm_per_layer, Heatmap& heatmap,
                       Diagnostics& diagnostics) {
  std::map<std::size_t, std::vector<std::string>> disagreeing;  // folders, by the number that they suggest
  for (GmmDump& dump : dumps) {
    Layering layering = form_layers(dump, gmm_per_layer);
    if (layering.calls_per_layer.value_or(gmm_per_layer) != gmm_per_layer)
      disagreeing[*layering.calls_per_layer].push_back(dump.band.source);
    if (layering.backward_unknown) {
      diagnostics.push_back(
          diagnose(problems::kBackwardUnknown, dump.band.source,
                   "its routing is even throughout, so backward calls look like further layers"));
    }
    heatmap.synthetic |= dump.synthetic;
    heatmap.bands.push_back(std::move(layering.band));
    dump = {};
  }
  for (const auto& [calls, folders] : disagreeing) {
    diagnostics.push_back(diagnose(
        problems::kGmmPerLayer, folders.front(),
        fmt::format(
            "in {}, most layers seem to make {}, not {}. If so, set heatmap.visualizer.gmm_per_layer={}",
            counted(folders.size(), "dump"), counted(calls, "grouped matmul"), gmm_per_layer, calls),
        folders.size()));
  }
}

}  // namespace
}  // namespace experts

std::optional<Heatmap> build_heatmap(std::vector<GmmDump> dumps, std::vector<ExpertBand> recorded,
                                     const LayerOptions& options, Diagnostics& diagnostics) {
  const auto is_empty = [](const ExpertBand& band) { return band.layers.empty(); };
  std::erase_if(recorded, is_empty);
  Heatmap heatmap{.bands = std::move(recorded),
                  .readings = experts::convert_to_counts(dumps, options.type, diagnostics)};
  for (const GroupListReading& reading : heatmap.readings) heatmap.calls += reading.calls;
  if (const std::size_t files = heatmap.bands.size(); files > 0) {
    heatmap.readings.push_back(
        {"counts", "format", files,
         fmt::format("Read {} of SGLang's recorder, which holds counts.", counted(files, "file"))});
  }
  experts::add_layered_bands(dumps, options.gmm_per_layer, heatmap, diagnostics);
  std::erase_if(heatmap.bands, is_empty);
  if (heatmap.bands.empty()) return std::nullopt;

  std::ranges::sort(heatmap.bands, {}, [](const ExpertBand& band) {
    // By length first, so that step10 follows step9.
    return std::tuple<decltype(band.step), std::string_view, decltype(band.rank), std::size_t,
                      std::string_view>(band.step, band.role, band.rank, band.source.size(), band.source);
  });
  experts::add_figures(heatmap);
  if (std::ranges::any_of(heatmap.groups, &ExpertGroup::local_experts)) {
    diagnostics.push_back(
        diagnose(problems::kLocalExperts, "",
                 "a rank's tokens change from layer to layer, so each rank seems to list only its "
                 "own experts, as under expert parallelism"));
  }
  return heatmap;
}

}  // namespace rlinsight
