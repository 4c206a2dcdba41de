#include "build_heatmap.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "figures.h"
#include "group_lists.h"
#include "micro_batches.h"
#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

std::optional<Heatmap> build_heatmap(std::vector<GmmDump> dumps, std::vector<ExpertBand> recorded,
                                     const LayerOptions& options, Diagnostics& diagnostics) {
  const auto is_empty = [](const ExpertBand& band) { return band.layers.empty(); };
  std::vector<ExpertBand> lost;
  const auto set_lost_aside = [&](std::vector<ExpertBand>& bands) {
    std::ranges::copy_if(bands, std::back_inserter(lost), is_empty);
    std::erase_if(bands, is_empty);
  };
  set_lost_aside(recorded);
  Heatmap heatmap{.bands = std::move(recorded),
                  .readings = experts::convert_to_counts(dumps, options.type, diagnostics)};
  for (const GroupListReading& reading : heatmap.readings) heatmap.calls += reading.calls;
  if (const std::size_t files = heatmap.bands.size(); files > 0) {
    heatmap.readings.push_back(
        {"counts", "format", files,
         fmt::format("Read {} of SGLang's recorder, which holds counts.", counted(files, "file"))});
  }
  heatmap.synthetic = std::ranges::any_of(dumps, &GmmDump::synthetic);
  std::ranges::move(experts::sum_micro_batches(std::move(dumps), options, diagnostics),
                    std::back_inserter(heatmap.bands));
  set_lost_aside(heatmap.bands);
  if (heatmap.bands.empty()) return std::nullopt;

  std::ranges::sort(heatmap.bands, {}, [](const ExpertBand& band) {
    // By length first, so that step10 follows step9.
    return std::tuple<decltype(band.step), std::string_view, decltype(band.rank), std::size_t,
                      std::string_view>(band.step, band.role, band.rank, band.source.size(), band.source);
  });
  experts::add_figures(heatmap, lost);
  if (std::ranges::any_of(heatmap.groups, &ExpertGroup::local_experts)) {
    diagnostics.push_back(
        diagnose(problems::kLocalExperts, "",
                 "a rank's tokens change from layer to layer, so each rank seems to list only its "
                 "own experts, as under expert parallelism"));
  }
  if (std::ranges::any_of(heatmap.groups, &ExpertGroup::local_layers)) {
    diagnostics.push_back(
        diagnose(problems::kLocalLayers, "",
                 "only some ranks receive before their first layer, so they are pipeline stages"));
  }
  return heatmap;
}

}  // namespace rlinsight
