#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "../heatmap.h"
#include "rlinsight/draw/colormap.h"
#include "rlinsight/report/picture.h"

// The heatmap picture as a list of things to paint, in hundredths of an inch.
namespace rlinsight::heatmap_picture {

using picture::Box;
using picture::Label;

struct CellRow {
  double top = 0;
  std::span<const std::int64_t> loads;
};

struct CellColumn {
  double left = 0;
  std::vector<CellRow> rows;  // from top to bottom
};

struct Scene {
  double width = 0;
  double height = 0;
  double scale = 1;  // pixels per unit
  double cell_width = 0;
  double row_height = 0;
  std::int64_t largest_load = 1;  // the top of the colour bar

  // Painted in this order.
  std::vector<Box> boxes;
  std::vector<CellColumn> columns;
  std::vector<Box> rules;  // between large cells
  std::vector<Box> marks;  // the cells to point out
  std::vector<Label> labels;

  [[nodiscard]] double share_of(std::int64_t load) const {
    return static_cast<double>(load) / static_cast<double>(largest_load);
  }
};

// The scale is that of `dpi`, unless the picture would then take too much memory.
Scene lay_out(const Heatmap& heatmap, const Report& report, const Colormap& colormap, int dpi,
              Typesetter& typesetter);

}  // namespace rlinsight::heatmap_picture
