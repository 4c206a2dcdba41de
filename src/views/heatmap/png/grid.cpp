#include "grid.h"

#include <algorithm>
#include <cmath>

namespace rlinsight::heatmap_picture {
namespace {

constexpr int kMostColumns = 10;
constexpr double kWidestPage = 2900;
constexpr double kClearCellWidth = 1.5;
constexpr double kClearRowHeight = 3;
constexpr double kNumberedRowHeight = 14;
constexpr double kNamedPanelHeight = 13;

using Columns = std::vector<std::vector<Panel>>;

std::vector<Panel> panels_of(const Heatmap& heatmap) {
  constexpr std::size_t kLongestPanel = 400;
  std::vector<Panel> panels;
  for (const ExpertBand& band : heatmap.bands) {
    const std::size_t layers = band.layers.size();
    const std::size_t pieces = (layers + kLongestPanel - 1) / kLongestPanel;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const std::size_t first = layers * piece / pieces;
      panels.push_back(
          {&band, std::span(band.layers).subspan(first, layers * (piece + 1) / pieces - first), first});
    }
  }
  return panels;
}

double median_rows(std::vector<Panel> panels) {
  const auto middle = panels.begin() + std::ssize(panels) / 2;
  std::ranges::nth_element(panels, middle, {}, [](const Panel& panel) { return panel.layers.size(); });
  return static_cast<double>(middle->layers.size());
}

std::size_t rows_in(const std::vector<Panel>& panels) {
  std::size_t rows = 0;
  for (const Panel& panel : panels) rows += panel.layers.size();
  return rows;
}

Columns filled(const std::vector<Panel>& panels, std::size_t capacity) {
  Columns columns;
  std::size_t rows = 0;
  for (const Panel& panel : panels) {
    rows += panel.layers.size();
    if (columns.empty() || rows > capacity) {
      columns.emplace_back();
      rows = panel.layers.size();
    }
    columns.back().push_back(panel);
  }
  return columns;
}

// At most `count` columns, with the longest as short as it can be.
Columns balanced(const std::vector<Panel>& panels, int count) {
  std::size_t too_few = 0;
  std::size_t enough = rows_in(panels);
  while (too_few + 1 < enough) {
    const std::size_t middle = (too_few + enough) / 2;
    (std::ssize(filled(panels, middle)) <= count ? enough : too_few) = middle;
  }
  return filled(panels, enough);
}

// Whole pixels at the default 200 dpi: cells of uneven size would show a pattern that the data does not have.
double evened(double length) { return length < 0.5 ? length : std::floor(length * 2) / 2; }

void set_heights(Grid& grid, double clear_row_height) {
  const double room = std::clamp(900 + 200 * static_cast<double>(grid.columns.size()), 1300.0, 2100.0);
  grid.gap = 4;
  for (const auto& column : grid.columns) {
    grid.gap = std::min(grid.gap, evened(0.2 * room / static_cast<double>(column.size())));
  }
  grid.row_height = 40;
  for (const auto& column : grid.columns) {
    const auto rows = static_cast<double>(rows_in(column));
    const double most = (room - grid.gap * static_cast<double>(column.size() - 1)) / rows;
    const double wanted = std::max({760 / rows, std::min(kNumberedRowHeight, 1250 / rows), clear_row_height});
    grid.row_height = evened(std::min({grid.row_height, wanted, most}));
  }
}

void set_cell_width(Grid& grid, double experts) {
  const auto columns = static_cast<double>(grid.columns.size());
  const double wanted = columns == 1 ? std::max(std::clamp(8 * experts, 640.0, 1040.0), 2 * experts)
                                     : std::max(std::min(900 / columns + 2 * experts, 640.0), 2 * experts);
  grid.cell_width = evened(std::min(wanted, kWidestPage / columns - grid.frame) / experts);
}

}  // namespace

// The fewest columns in which cells are clear; failing that, those in which they come closest.
Grid arrange(const Heatmap& heatmap, const std::function<double(double)>& frame_for) {
  const std::vector<Panel> panels = panels_of(heatmap);
  const double typical_rows = median_rows(panels);
  const double clear_row_height = std::max(kClearRowHeight, std::ceil(kNamedPanelHeight / typical_rows));
  Grid best;
  double best_clarity = 0;
  for (int count = 1; count <= kMostColumns && best_clarity < 1; ++count) {
    Grid grid{balanced(panels, count)};
    set_heights(grid, clear_row_height);
    grid.panel_height = typical_rows * grid.row_height;
    grid.frame = frame_for(grid.panel_height);
    const bool is_mostly_frame = count > 1 && 2 * grid.frame * count > kWidestPage;
    if (is_mostly_frame) break;
    set_cell_width(grid, heatmap.experts);
    const double clarity = std::min(grid.cell_width / kClearCellWidth, grid.row_height / clear_row_height);
    if (clarity > best_clarity) {
      best_clarity = clarity;
      best = std::move(grid);
    }
  }
  return best;
}

}  // namespace rlinsight::heatmap_picture
