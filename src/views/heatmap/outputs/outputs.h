#pragma once

#include <memory>

#include "../heatmap.h"
#include "../imbalance.h"
#include "rlinsight/draw/colormap.h"
#include "rlinsight/report/view.h"

namespace rlinsight {

// The view's part of the summaries, and the files that the keys ask for.
ViewResult heatmap_result(const ViewInput& input, const std::shared_ptr<const Heatmap>& heatmap,
                          const std::vector<ExpertImbalance>& findings);

// For summary.json, summary.md and the terminal.
void write_heatmap_json(JsonWriter& json, const Heatmap& heatmap);
std::string heatmap_headline(const Heatmap& heatmap);
std::vector<Section> heatmap_sections(const Heatmap& heatmap);

std::string heatmap_html(const Heatmap& heatmap, const std::vector<ExpertImbalance>& findings,
                         const Report& report, const Colormap& colormap);
std::string heatmap_png(const Heatmap& heatmap, const Report& report, const Colormap& colormap, int dpi);

}  // namespace rlinsight
