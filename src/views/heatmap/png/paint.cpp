#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../outputs/outputs.h"
#include "rlinsight/base/log.h"
#include "scene.h"

namespace rlinsight {
namespace heatmap_picture {
namespace {

struct PixelRange {
  int first = 0;
  int end = 0;
};

// At least one pixel, which neighbours may share.
PixelRange pixels_from(double start, double length, double scale) {
  const auto first = static_cast<int>(std::lround(start * scale));
  return {first, std::max(static_cast<int>(std::lround((start + length) * scale)), first + 1)};
}

// Paints a column line by line. Cells that share a pixel show their largest load: a mean, or a sample, would
// hide the one hot expert that the reader looks for.
class CellPainter {
 public:
  CellPainter(const Scene& scene, const Colormap& colormap, Image& image)
      : scene_(scene), colormap_(colormap), image_(image) {}

  void paint(const CellColumn& column) {
    left_ = column.left;
    experts_.clear();
    PixelRange lines;
    for (const CellRow& row : column.rows) {
      const PixelRange next = pixels_from(row.top, scene_.row_height, scene_.scale);
      if (next.first != lines.first) flush(lines);
      lines = next;
      add(row.loads);
    }
    flush(lines);
  }

 private:
  void add(std::span<const std::int64_t> loads) {
    if (loads_.size() < loads.size()) loads_.resize(loads.size());
    std::transform(loads.begin(), loads.end(), loads_.begin(), loads_.begin(), std::ranges::max);
    while (experts_.size() < loads.size()) {
      const double left = left_ + scene_.cell_width * static_cast<double>(experts_.size());
      experts_.push_back(pixels_from(left, scene_.cell_width, scene_.scale));
    }
  }

  void flush(PixelRange lines) {
    if (loads_.empty()) return;
    for (std::size_t expert = 0; expert < loads_.size(); ++expert) {
      const auto [first, end] = experts_[expert];
      if (expert > 0 && first == experts_[expert - 1].first) {
        loads_[expert] = std::max(loads_[expert], loads_[expert - 1]);
      }
      std::fill_n(&image_.at(first, lines.first), end - first, colormap_.at(scene_.share_of(loads_[expert])));
    }
    const int left = experts_.front().first;
    for (int y = lines.first + 1; y < lines.end; ++y) {
      std::copy_n(&image_.at(left, lines.first), experts_[loads_.size() - 1].end - left, &image_.at(left, y));
    }
    loads_.clear();
  }

  const Scene& scene_;
  const Colormap& colormap_;
  Image& image_;
  double left_ = 0;
  std::vector<PixelRange> experts_;
  std::vector<std::int64_t> loads_;  // the largest of each expert, over the rows that share this line
};

Rect grown(Rect rect, double margin) {
  return {rect.left - margin, rect.top - margin, rect.right + margin, rect.bottom + margin};
}

// A small cell gets four corners at a distance. They can be found from afar, and unlike a ring they hide
// nothing of the cell's layer or of its expert.
void paint_mark(Canvas& canvas, const Box& mark) {
  constexpr double kDistance = 8;
  constexpr double kArm = 6;
  constexpr double kThickness = 2;
  if (std::min(mark.rect.width(), mark.rect.height()) >= 12) {
    canvas.outline(grown(mark.rect, 1.5), kThickness + 1, kWhite);
    canvas.outline(grown(mark.rect, 1), kThickness, mark.color);
    return;
  }
  const Rect around = grown(mark.rect, kDistance);
  const auto stroke = [&](Point corner, double across, double down) {
    const auto [left, right] = std::minmax({corner.x, corner.x + across});
    const auto [top, bottom] = std::minmax({corner.y, corner.y + down});
    canvas.fill(canvas.snapped({left, top, right, bottom}), mark.color);
  };
  for (const auto& [x, across] : {std::pair(around.left, 1), std::pair(around.right, -1)}) {
    for (const auto& [y, down] : {std::pair(around.top, 1), std::pair(around.bottom, -1)}) {
      stroke({x, y}, across * kArm, down * kThickness);
      stroke({x, y}, across * kThickness, down * kArm);
    }
  }
}

void paint(const Scene& scene, const Colormap& colormap, Image& image, Typesetter& typesetter) {
  Canvas canvas(image, typesetter, scene.scale);
  for (const Box& box : scene.boxes) canvas.fill(canvas.snapped(box.rect), box.color);
  CellPainter cells(scene, colormap, image);
  for (const CellColumn& column : scene.columns) cells.paint(column);
  for (const Box& rule : scene.rules) canvas.fill(canvas.snapped(rule.rect), rule.color);
  for (const Box& mark : scene.marks) paint_mark(canvas, mark);
  for (const Label& label : scene.labels) canvas.text(label.anchor, label.text, label.style);
}

}  // namespace
}  // namespace heatmap_picture

std::string heatmap_png(const Heatmap& heatmap, const Report& report, const Colormap& colormap, int dpi) {
  Typesetter typesetter;
  const heatmap_picture::Scene scene = heatmap_picture::lay_out(heatmap, report, colormap, dpi, typesetter);
  const auto drawn_dpi = static_cast<int>(std::lround(scene.scale * 100));
  if (drawn_dpi < dpi) {
    log::warning(fmt::format("The heatmap is drawn at {} dpi: at {} it would have over 100 million pixels.",
                             drawn_dpi, dpi));
  }
  Image image(static_cast<int>(std::lround(scene.width * scene.scale)),
              static_cast<int>(std::lround(scene.height * scene.scale)), kWhite);
  heatmap_picture::paint(scene, colormap, image, typesetter);
  return encode_png(image, drawn_dpi);
}

}  // namespace rlinsight
