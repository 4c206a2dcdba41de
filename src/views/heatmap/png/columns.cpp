#include "columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/base/text.h"
#include "rlinsight/draw/ticks.h"
#include "words.h"

namespace rlinsight::heatmap_picture {
namespace {

constexpr Font kSmallFont{11};
constexpr Font kLargeNameFont{15};
constexpr double kLine = 13;
constexpr double kLargeLine = 18;
constexpr double kLargeNameHeight = 6 * kLargeLine;
constexpr double kStackedNameHeight = 3 * kLine;
constexpr double kAxisHeight = 20;
constexpr double kNamePadding = 8;
constexpr double kBarGap = 6;
constexpr double kBarLength = 42;
constexpr double kColumnGap = 18;

constexpr Color kTrackColor{0xF4, 0xF6, 0xF8};
constexpr Color kEdgeColor{0xC4, 0xCB, 0xD3};
constexpr Color kAbsentColor{0xEE, 0xEE, 0xEE};
constexpr Color kLostColor{0xF8, 0xD7, 0xD4};
constexpr Color kBarColor{0x8C, 0x95, 0x9F};
constexpr Color kWorstColor{0xF0, 0x2D, 0x2D};

std::string vio_text(double max_vio) { return fmt::format("{:.{}f}", max_vio, max_vio < 99.5 ? 2 : 0); }

// The round step at which labels that each need `room` have it.
std::int64_t label_step(double room, double pitch) {
  return nice_step(static_cast<std::int64_t>(std::ceil(room / pitch)), 1);
}

}  // namespace

ColumnWriter::ColumnWriter(const Heatmap& heatmap, const Colormap& colormap, Typesetter& typesetter,
                           Scene& scene)
    : heatmap_(heatmap),
      colormap_(colormap),
      typesetter_(typesetter),
      scene_(scene),
      worst_(heatmap.max_vio > 0 ? &heatmap.bands[heatmap.worst_band].layers[heatmap.worst_layer] : nullptr) {
  std::size_t deepest = 0;
  for (const ExpertBand& band : heatmap.bands) {
    const std::vector<std::string> parts = name_parts(heatmap_, band);
    for (const std::string& part : parts) {
      stacked_name_width_ = std::max(stacked_name_width_, typesetter.width(part, kSmallFont));
    }
    one_line_name_width_ =
        std::max(one_line_name_width_, typesetter.width(joined(parts, kBetweenParts), kSmallFont));

    deepest = std::max(deepest, band.layers.size());
  }
  numbers_width_ = std::ceil(typesetter.width(std::to_string(deepest), kSmallFont)) + 12;
  grid_ = arrange(heatmap, [this](double panel_height) {
    return names_width(panel_height) + numbers_width_ + kBarGap + kBarLength + kColumnGap;
  });
  scene.cell_width = grid_.cell_width;
  scene.row_height = grid_.row_height;
  prints_loads_ = grid_.row_height >= kLine + 1 &&
                  grid_.cell_width >= typesetter.width(with_commas(scene.largest_load), kSmallFont) + 8;
}

double ColumnWriter::names_width(double panel_height) const {
  constexpr double kWrappedWidth = 78;
  if (panel_height >= kLargeNameHeight) return kWrappedWidth + 2 * kNamePadding;
  const double text = panel_height >= kStackedNameHeight ? std::min(stacked_name_width_, 150.0)
                                                         : std::min(one_line_name_width_, 280.0);
  return std::ceil(text) + 2 * kNamePadding;
}

double ColumnWriter::width() const {
  return std::ceil(grid_.frame + cells_width()) * static_cast<double>(grid_.columns.size()) - kColumnGap;
}

double ColumnWriter::add(Point corner) {
  double bottom = 0;
  for (const std::vector<Panel>& panels : grid_.columns) {
    bottom = std::max(bottom, add_column(panels, corner));
    corner.x += std::ceil(grid_.frame + cells_width());
  }
  return bottom;
}

double ColumnWriter::add_column(const std::vector<Panel>& panels, Point corner) {
  const double cells = corner.x + grid_.frame - kBarGap - kBarLength - kColumnGap;
  const Edges edges{corner.x, cells, cells + cells_width() + kBarGap};
  double y = corner.y + kAxisHeight;
  scene_.labels.push_back({{cells - 9, y - 11}, "layer", {kSmallFont, kMutedInk, Align::Right}});
  scene_.labels.push_back({{edges.bars, y - 11}, "MaxVio", {kSmallFont, kMutedInk}});
  add_expert_numbers(cells, y, -1);

  scene_.columns.push_back({cells});
  names_free_from_ = numbers_free_from_ = y - kLine / 2;
  for (const Panel& panel : panels) {
    const double bottom = y + grid_.row_height * static_cast<double>(panel.layers.size());
    // A border, since the pale end of a colormap would merge with the white background.
    scene_.boxes.push_back({{cells - 0.5, y - 0.5, cells + cells_width() + 0.5, bottom + 0.5}, kEdgeColor});
    scene_.boxes.push_back({{cells, y, cells + cells_width(), bottom}, kTrackColor});
    scene_.boxes.push_back({{edges.bars, y, edges.bars + kBarLength, bottom}, kTrackColor});
    add_name(*panel.band, {edges.names, y, cells - numbers_width_, bottom});
    add_layer_numbers(panel, {cells, y});
    add_mark(panel, {cells, y});
    for (double row = 0; const ExpertLayer& layer : panel.layers)
      add_row(layer, edges, y + grid_.row_height * row++);
    y = bottom + grid_.gap;
  }
  y -= grid_.gap;

  add_expert_numbers(cells, y, 1);
  if (grid_.row_height < kLine) {
    scene_.labels.push_back({{edges.bars + kBarLength, y + 11},
                             vio_text(heatmap_.max_vio),
                             {kSmallFont, kMutedInk, Align::Right}});
  }
  scene_.labels.push_back(
      {{cells + cells_width() / 2, y + 27}, expert_axis_title(heatmap_), {{12}, kMutedInk, Align::Center}});
  return y + 36;
}

// In the large font, broken after an underscore or a space where possible.
std::vector<std::string> ColumnWriter::wrapped(const std::vector<std::string>& parts, double room) {
  std::vector<std::string> lines;
  for (std::string_view rest : parts) {
    for (bool starts = true; !rest.empty(); starts = false) {
      const std::string word(rest.substr(0, std::min(rest.find_first_of("_ "), rest.size()) + 1));
      rest.remove_prefix(word.size());
      if (starts || typesetter_.width(lines.back() + word, kLargeNameFont) > room) lines.emplace_back();
      lines.back() += word;
    }
  }
  return lines;
}

void ColumnWriter::add_name(const ExpertBand& band, Rect strip) {
  // Steps and roles alternate between two greys, which leaves colour to the loads.
  const auto later =
      std::ranges::upper_bound(heatmap_.groups, &band - heatmap_.bands.data(), {}, &ExpertGroup::first_band);
  const Color color = (later - heatmap_.groups.begin()) % 2 == 0 ? kMutedInk : kEdgeColor;
  scene_.boxes.push_back({strip, mixed(color, kWhite, 0.8)});
  scene_.boxes.push_back({{strip.left, strip.top, strip.left + 3, strip.bottom}, color});

  const double room = strip.width() - 2 * kNamePadding + 3;
  const std::vector<std::string> parts = name_parts(heatmap_, band);
  std::vector<std::string> lines = wrapped(parts, room);
  const auto fits = [&](double pitch) { return pitch * static_cast<double>(lines.size()) <= strip.height(); };
  const bool is_large = grid_.panel_height >= kLargeNameHeight && fits(kLargeLine);
  if (!is_large) lines = parts;
  if (!fits(kLine)) lines = {joined(parts, kBetweenParts)};

  const Font font = is_large ? kLargeNameFont : kSmallFont;
  const double pitch = is_large ? kLargeLine : kLine;
  double y = strip.center().y - pitch * static_cast<double>(lines.size()) / 2;
  if (y + 0.5 < names_free_from_) return;
  for (const std::string& line : lines) {
    scene_.labels.push_back(
        {{strip.left + kNamePadding + 1, y + pitch / 2}, typesetter_.elided(line, font, room), {font}});
    y += pitch;
  }
  names_free_from_ = y;
}

void ColumnWriter::add_layer_numbers(const Panel& panel, Point corner) {
  const auto first = static_cast<std::int64_t>(panel.first_layer);
  // Layer numbers get extra spacing, unless that could leave a panel with only one.
  const std::int64_t roomy = label_step(1.8 * kLine, grid_.row_height);
  const bool is_tight = grid_.row_height >= kLine || 2 * roomy > std::ssize(panel.layers);
  const std::int64_t step = is_tight ? label_step(kLine, grid_.row_height) : roomy;
  const double bottom = corner.y + grid_.row_height * static_cast<double>(panel.layers.size());
  for (const std::int64_t layer : multiples_within(first, first + std::ssize(panel.layers) - 1, step)) {
    const double y = corner.y + grid_.row_height * (static_cast<double>(layer - first) + 0.5);
    const bool crowds_next_panel = layer > first && y + kLine > bottom + grid_.gap + grid_.row_height / 2;
    if (y - kLine / 2 < numbers_free_from_ || crowds_next_panel) continue;
    scene_.boxes.push_back({{corner.x - 3, y - 0.25, corner.x, y + 0.25}, kMutedInk});
    scene_.labels.push_back(
        {{corner.x - 6, y}, std::to_string(layer), {kSmallFont, kMutedInk, Align::Right}});
    numbers_free_from_ = y + kLine / 2 - 0.5;
  }
}

void ColumnWriter::add_row(const ExpertLayer& layer, const Edges& edges, double top) {
  if (layer.lost) {
    const Rect row{edges.cells, top, edges.cells + cells_width(), top + grid_.row_height};
    scene_.boxes.push_back({row, layer.absent ? kAbsentColor : kLostColor});
    if (grid_.row_height >= kLine)
      scene_.labels.push_back(
          {row.center(), layer.absent ? "no experts here" : "lost", {kSmallFont, kInk, Align::Center}});
    return;
  }
  scene_.columns.back().rows.push_back({top, layer.loads});
  if (prints_loads_) add_loads(layer, {edges.cells, top});
  add_bar(layer, {edges.bars, top});
}

// The worst cell of all is always marked. The worst of another panel is marked only if cells are too small to
// notice.
void ColumnWriter::add_mark(const Panel& panel, Point corner) {
  const auto layer = std::ranges::max_element(panel.layers, {}, &ExpertLayer::max_vio);
  const bool is_worst = &*layer == worst_;
  const bool needs_help = grid_.cell_width * grid_.row_height < 25 && layer->max_vio >= 1 &&
                          grid_.row_height * static_cast<double>(panel.layers.size()) >= kStackedNameHeight;
  if (!is_worst && !needs_help) return;
  const double left = corner.x + grid_.cell_width * layer->hottest;
  const double top = corner.y + grid_.row_height * static_cast<double>(layer - panel.layers.begin());
  const Color around = colormap_.at(layer->mean / static_cast<double>(scene_.largest_load));
  scene_.marks.push_back({{left, top, left + grid_.cell_width, top + grid_.row_height},
                          is_worst ? kWorstColor : ink_on(around)});
}

void ColumnWriter::add_loads(const ExpertLayer& layer, Point corner) {
  const double bottom = corner.y + grid_.row_height;
  for (double left = corner.x; const std::int64_t load : layer.loads) {
    const double right = left + grid_.cell_width;
    const Color ink = ink_on(colormap_.at(scene_.share_of(load)));
    scene_.labels.push_back(
        {Rect{left, corner.y, right, bottom}.center(), with_commas(load), {kSmallFont, ink, Align::Center}});
    scene_.rules.push_back({{right - 0.5, corner.y, right, bottom}, kWhite});
    scene_.rules.push_back({{left, bottom - 0.5, right, bottom}, kWhite});
    left = right;
  }
}

void ColumnWriter::add_bar(const ExpertLayer& layer, Point corner) {
  const bool has_figure = grid_.row_height >= kLine;
  const Color color = &layer == worst_ ? kWorstColor : kBarColor;
  if (layer.max_vio > 0) {
    const double inset = has_figure ? 1 : 0;
    const double right = corner.x + kBarLength * layer.max_vio / heatmap_.max_vio;
    scene_.boxes.push_back({{corner.x, corner.y + inset, right, corner.y + grid_.row_height - inset},
                            has_figure ? mixed(color, kWhite, 0.6) : color});
  }
  if (has_figure) {
    scene_.labels.push_back({{corner.x + kBarLength - 3, corner.y + grid_.row_height / 2},
                             vio_text(layer.max_vio),
                             {kSmallFont, kInk, Align::Right}});
  }
}

// `direction` is -1 above the edge and 1 below it.
void ColumnWriter::add_expert_numbers(double left, double edge, double direction) {
  const double widest = typesetter_.width(std::to_string(heatmap_.experts - 1), kSmallFont);
  const std::int64_t step = label_step(widest + (grid_.cell_width >= widest + 5 ? 5 : 22), grid_.cell_width);
  for (const std::int64_t expert : multiples_within(0, heatmap_.experts - 1, step)) {
    const double x = left + grid_.cell_width * (static_cast<double>(expert) + 0.5);
    if (x + widest / 2 > left + cells_width() + kBarGap - 3) continue;
    const double tip = edge + 3.5 * direction;
    scene_.boxes.push_back({{x - 0.25, std::min(edge, tip), x + 0.25, std::max(edge, tip)}, kMutedInk});
    scene_.labels.push_back(
        {{x, edge + 11 * direction}, std::to_string(expert), {kSmallFont, kMutedInk, Align::Center}});
  }
}

}  // namespace rlinsight::heatmap_picture
