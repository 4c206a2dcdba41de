#include <algorithm>
#include <array>
#include <cmath>

#include "../outputs/chart_style.h"
#include "../outputs/outputs.h"
#include "activity.h"
#include "rlinsight/draw/mosaic.h"
#include "scene.h"

namespace rlinsight {
namespace picture {
namespace {

// In pixels. A thinner bar has no room to stack its shades or show stripes, and gets their mixture.
constexpr double kLeastPatternedHeight = 5;
constexpr double kHatchOpacity = 0.45;

void add_column(Mosaic& mosaic, Rect column, const Layers& layers) {
  double below = 0;
  Color mixture;
  for (const auto& [share, color] : layers) {
    if (share <= 0) continue;
    if (column.height() >= kLeastPatternedHeight) {
      const double bottom = column.bottom - below * column.height();
      mosaic.add({column.left, std::max(bottom - share * column.height(), column.top), column.right, bottom},
                 color);
    }
    below += share;
    mixture = mixed(mixture, color, share / below);
  }
  if (column.height() < kLeastPatternedHeight) mosaic.add(column, mixture);
}

// Whole pixels across, at least one, so that the shortest span shows.
Rect pixels_of(const Bar& bar, double scale) {
  Rect rect = bar.rect.scaled(scale);
  rect.left = std::round(rect.left);
  rect.right = std::max(std::round(rect.right), rect.left + 1);
  if (rect.height() >= kLeastPatternedHeight) {
    rect.top = std::round(rect.top);
    rect.bottom = std::round(rect.bottom);
    // Spans that follow each other must not look like one.
    if (rect.width() > 4 * scale) rect.right -= 1;
  }
  return rect;
}

// Columns of one pixel would look like noise. A small bar gets a single column, since a few shades side by
// side would look like several stages.
int column_count(Rect pixels, double scale) {
  constexpr double kColumnWidth = 4;
  constexpr double kSmallBarWidth = 60;
  if (pixels.height() < kLeastPatternedHeight && pixels.width() < kSmallBarWidth * scale) return 1;
  return static_cast<int>(std::ceil(pixels.width() / std::max(kColumnWidth * scale, 1.0)));
}

void add_bar(Mosaic& mosaic, const Bar& bar, double scale) {
  const Rect rect = pixels_of(bar, scale);
  if (!mosaic.reaches(rect)) return;
  if (bar.activity.empty()) {
    const bool too_thin_to_hatch = bar.hatched && rect.height() < kLeastPatternedHeight;
    mosaic.add(rect, too_thin_to_hatch ? mixed(bar.color, kWhite, kHatchOpacity / 3) : bar.color);
    return;
  }
  const ActivityColors colors = activity_colors(bar.color);
  const int columns = column_count(rect, scale);
  for (int i = 0; i < columns; ++i) {
    const double from = std::round(rect.width() * i / columns);
    const double to = std::round(rect.width() * (i + 1) / columns);
    add_column(mosaic, {rect.left + from, rect.top, rect.left + to, rect.bottom},
               layers_of(bar.activity, from / rect.width(), to / rect.width(), colors));
  }
}

void finish_bar(Canvas& canvas, const Bar& bar, double scale) {
  constexpr double kLeastOutlinedSide = 14;
  const Rect pixels = pixels_of(bar, scale);
  if (pixels.height() < kLeastPatternedHeight) return;
  const Rect rect = pixels.scaled(1 / scale);
  if (bar.hatched) canvas.hatch(rect, 7, kWhite, kHatchOpacity);
  // A span that hardly computes would otherwise show nothing of its stage's colour.
  if (!bar.activity.empty() && std::min(rect.width(), rect.height()) >= kLeastOutlinedSide) {
    canvas.outline(rect, 0.8, bar.color);
  }
}

void paint_label(Canvas& canvas, const Label& label) {
  if (label.halo) {
    constexpr std::array<Point, 8> kAround{
        {{-1.4, 0}, {1.4, 0}, {0, -1.4}, {0, 1.4}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};
    const TextStyle style{label.style.font, *label.halo, label.style.align};
    for (const Point shift : kAround) {
      canvas.text({label.anchor.x + shift.x, label.anchor.y + shift.y}, label.text, style);
    }
  }
  canvas.text(label.anchor, label.text, label.style);
}

void paint(const Scene& scene, Image& image, Typesetter& typesetter, double scale) {
  Canvas canvas(image, typesetter, scale);
  for (const Box& box : scene.boxes) canvas.fill(canvas.snapped(box.rect), box.color);
  Mosaic::paint(image, [&](Mosaic& mosaic) {
    for (const Bar& bar : scene.bars) add_bar(mosaic, bar, scale);
  });
  for (const Bar& bar : scene.bars) finish_bar(canvas, bar, scale);
  for (const Bar& cover : scene.covers) {
    canvas.fill(pixels_of(cover, scale).scaled(1 / scale), cover.color);
    finish_bar(canvas, cover, scale);
  }
  for (const PathInk& rim : scene.path_rims) canvas.fill(canvas.snapped(rim.rect), kWhite, rim.opacity);
  for (const PathInk& ink : scene.path) canvas.fill(canvas.snapped(ink.rect), kPathColor, ink.opacity);
  for (const Box& plate : scene.plates) canvas.fill(canvas.snapped(plate.rect), plate.color);
  for (const Label& label : scene.labels) paint_label(canvas, label);
}

// The width of the layout, which is scaled to `width` pixels. A wide picture is usually shown shrunk, so
// extra width goes mostly into larger type: 2200 gives a layout of 1354. Below 600, the layout is scaled
// down.
double layout_width(int width) {
  constexpr double kNarrowest = 600;
  constexpr double kNatural = 1100;
  if (width <= kNatural) return std::max<double>(width, kNarrowest);
  return kNatural * std::pow(width / kNatural, 0.3);
}

}  // namespace
}  // namespace picture

std::string timeline_png(const TimelineResult& result, const Report& report, picture::Size size) {
  constexpr double kFarTooWide = 1e8;  // Image refuses it, and it still fits an int
  const double pixels = std::clamp(std::round(size.width * size.scale), 1.0, kFarTooWide);
  const double width = picture::layout_width(size.width);
  const double scale = pixels / width;
  Typesetter typesetter;
  const picture::Scene scene = picture::lay_out(result, report, {width, 1 / scale}, typesetter);
  Image image(static_cast<int>(pixels), static_cast<int>(std::ceil(scene.height * scale)), kWhite);
  picture::paint(scene, image, typesetter, scale);
  return encode_png(image);
}

}  // namespace rlinsight
