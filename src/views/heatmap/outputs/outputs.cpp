#include "outputs.h"

namespace rlinsight {

ViewResult heatmap_result(const ViewInput& input, const std::shared_ptr<const Heatmap>& heatmap,
                          const std::vector<ExpertImbalance>& findings) {
  const Colormap colors = colormap_named(input.config.text("heatmap.visualizer.cmap"));
  const auto dpi = static_cast<int>(input.config.integer("heatmap.visualizer.dpi"));
  std::vector<Output> outputs{
      {"gmm_heatmap.html", "The load of each expert, by layer, rank and step.",
       [=](const Report& report) { return heatmap_html(*heatmap, findings, report, colors); }},
      {input.output.picture.value_or("gmm_heatmap.png"), "The expert loads as a picture.",
       [=](const Report& report) { return heatmap_png(*heatmap, report, colors, dpi); }}};
  return {.headline = {"Heatmap", "gmm_heatmap.html", heatmap->title, heatmap->synthetic,
                       heatmap_headline(*heatmap)},
          .json = {{"heatmap", [heatmap](JsonWriter& json) { write_heatmap_json(json, *heatmap); }}},
          .sections = heatmap_sections(*heatmap),
          .outputs = std::move(outputs)};
}

}  // namespace rlinsight
