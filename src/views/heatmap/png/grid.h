#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "../heatmap.h"

// Flows the bands into columns, like the text of a newspaper, so that thousands of rows fit a page of bounded
// size. Lengths are hundredths of an inch.
namespace rlinsight::heatmap_picture {

// A band, or a piece of a very long one.
struct Panel {
  const ExpertBand* band = nullptr;
  std::span<const ExpertLayer> layers;
  std::size_t first_layer = 0;
};

struct Grid {
  std::vector<std::vector<Panel>> columns;
  double cell_width = 0;
  double row_height = 0;
  double panel_height = 0;  // of a typical one
  double gap = 0;           // between two panels of a column
  double frame = 0;         // what a column needs beside its cells
};

// `frame_for` gives Grid::frame for the height of a typical panel, which decides how its name is set.
Grid arrange(const Heatmap& heatmap, const std::function<double(double)>& frame_for);

}  // namespace rlinsight::heatmap_picture
