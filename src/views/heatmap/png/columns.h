#pragma once

#include "grid.h"
#include "scene.h"

namespace rlinsight::heatmap_picture {

// The body of the picture. A column has, from the left: band names, layer numbers, cells and MaxVio bars.
class ColumnWriter {
 public:
  ColumnWriter(const Heatmap& heatmap, const Colormap& colormap, Typesetter& typesetter, Scene& scene);

  [[nodiscard]] double width() const;

  // Returns where the columns end.
  double add(Point corner);

 private:
  // The left edges of a column's parts.
  struct Edges {
    double names = 0;
    double cells = 0;
    double bars = 0;
  };

  [[nodiscard]] double cells_width() const { return grid_.cell_width * heatmap_.experts; }
  [[nodiscard]] double names_width(double panel_height) const;
  double add_column(const std::vector<Panel>& panels, Point corner);
  std::vector<std::string> wrapped(const std::vector<std::string>& parts, double room);
  void add_name(const ExpertBand& band, Rect strip);
  void add_layer_numbers(const Panel& panel, Point corner);
  void add_row(const ExpertLayer& layer, const Edges& edges, double top);
  void add_mark(const Panel& panel, Point corner);
  void add_loads(const ExpertLayer& layer, Point corner);
  void add_bar(const ExpertLayer& layer, Point corner);
  void add_expert_numbers(double left, double edge, double direction);

  const Heatmap& heatmap_;
  const Colormap& colormap_;
  Typesetter& typesetter_;
  Scene& scene_;
  const ExpertLayer* worst_;  // null when all layers are even

  double stacked_name_width_ = 0;
  double one_line_name_width_ = 0;
  double numbers_width_ = 0;
  Grid grid_;
  bool prints_loads_ = false;
  double names_free_from_ = 0;
  double numbers_free_from_ = 0;
};

}  // namespace rlinsight::heatmap_picture
