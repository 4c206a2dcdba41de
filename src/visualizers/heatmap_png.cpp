#include <algorithm>

#include "rlinsight/draw/image.h"
#include "rlinsight/visualizers/heatmap_outputs.h"

namespace rlinsight {

// One pixel per layer and expert.
std::string heatmap_png(const Report& report, const Colormap& colormap, int /*dpi*/) {
  const Heatmap& heatmap = report.heatmap.value();
  std::vector<const ExpertLayer*> rows;
  std::int64_t most = 1;
  for (const ExpertBand& band : heatmap.bands) {
    for (const ExpertLayer& layer : band.layers) {
      rows.push_back(&layer);
      most = std::max(most, layer.loads[layer.hottest]);
    }
  }
  Image image(static_cast<int>(heatmap.experts), static_cast<int>(rows.size()), kWhite);
  for (int y = 0; const ExpertLayer* layer : rows) {
    for (int x = 0; const std::int64_t load : layer->loads) {
      image.at(x++, y) = colormap.at(static_cast<double>(load) / static_cast<double>(most));
    }
    ++y;
  }
  return encode_png(image);
}

}  // namespace rlinsight
