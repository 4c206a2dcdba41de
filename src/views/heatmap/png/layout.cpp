#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../outputs/words.h"
#include "columns.h"
#include "rlinsight/base/text.h"
#include "rlinsight/draw/ticks.h"
#include "rlinsight/report/picture.h"
#include "words.h"

namespace rlinsight::heatmap_picture {
namespace {

constexpr double kMargin = 24;
constexpr double kUnitsPerInch = 100;

std::int64_t largest_load(const Heatmap& heatmap) {
  std::int64_t largest = 1;
  for (const ExpertBand& band : heatmap.bands) {
    for (const ExpertLayer& layer : band.layers) largest = std::max(largest, layer.loads[layer.hottest]);
  }
  return largest;
}

// Writes what stands above and below the columns, from top to bottom. A wide picture is seen shrunk, so its
// type is larger.
class MarginWriter {
 public:
  MarginWriter(Scene& scene, Typesetter& typesetter)
      : scene_(scene), typesetter_(typesetter), zoom_(std::max(scene.width / 1250, 1.0)) {}

  double y = kMargin;  // NOLINT(misc-non-private-member-variables-in-classes): the columns move it too

  void add_title(const Heatmap& heatmap) {
    picture::add_title(
        {"Heatmap", heatmap.title, heatmap.synthetic, {kMargin, y + 10 * zoom_}, room(), zoom_}, typesetter_,
        scene_.boxes, scene_.labels);
    y += 26 * zoom_;
  }

  // Wraps between words.
  void add_paragraph(std::string_view text, Font font, Color color) {
    font.size *= zoom_;
    std::vector<std::string> lines;
    for (const std::string_view word : split(text, ' ')) {
      const std::string longer = lines.empty() ? "" : fmt::format("{} {}", lines.back(), word);
      if (lines.empty() || typesetter_.width(longer, font) > room()) {
        lines.push_back(typesetter_.elided(word, font, room()));
      } else {
        lines.back() = longer;
      }
    }
    for (std::string& line : lines) {
      scene_.labels.push_back({{kMargin, y + 0.75 * font.size}, std::move(line), {font, color}});
      y += 1.5 * font.size;
    }
  }

  void add_color_bar(const Colormap& colormap) {
    constexpr std::string_view kCaption = "tokens per expert";
    const Font font{12 * zoom_};
    const double left = kMargin + typesetter_.width(kCaption, font) + 12 * zoom_;
    const Rect bar{left, y + 10 * zoom_, left + 384 * zoom_, y + 24 * zoom_};
    scene_.labels.push_back({{kMargin, bar.center().y}, std::string(kCaption), {font}});
    scene_.boxes.push_back({{bar.left - 0.5, bar.top - 0.5, bar.right + 0.5, bar.bottom + 0.5}, kMutedInk});
    for (double level = 0; const Color color : colormap.colors) {
      const double from = bar.left + bar.width() * level++ / Colormap::kLevels;
      scene_.boxes.push_back({{from, bar.top, bar.right, bar.bottom}, color});
    }
    add_color_ticks(bar, {11 * zoom_});
    y = std::ceil(bar.bottom + 30 * zoom_);
  }

 private:
  [[nodiscard]] double room() const { return scene_.width - 2 * kMargin; }

  // Round loads, and the largest.
  void add_color_ticks(Rect bar, Font font) {
    const std::int64_t largest = scene_.largest_load;
    const double label_room = typesetter_.width(with_commas(largest), font) + font.size;
    const int parts = std::min(6, static_cast<int>(bar.width() / label_room));
    std::vector<std::int64_t> loads = multiples_within(0, largest, nice_step(largest, parts));
    std::erase_if(loads,
                  [&](std::int64_t load) { return bar.width() * (1 - scene_.share_of(load)) < label_room; });
    loads.push_back(largest);
    for (const std::int64_t load : loads) {
      const double x = bar.left + bar.width() * scene_.share_of(load);
      scene_.boxes.push_back({{x - 0.25, bar.bottom, x + 0.25, bar.bottom + 3.5 * zoom_}, kMutedInk});
      scene_.labels.push_back(
          {{x, bar.bottom + font.size}, with_commas(load), {font, kMutedInk, Align::Center}});
    }
  }

  Scene& scene_;
  Typesetter& typesetter_;
  double zoom_;
};

int affordable_dpi(int dpi, double width, double height) {
  constexpr double kMostPixels = 100e6;
  return std::min(dpi, static_cast<int>(kUnitsPerInch * std::sqrt(kMostPixels / (width * height))));
}

std::string footnote(const Heatmap& heatmap, const Scene& scene) {
  std::string text = "A row is one layer, and its MaxVio is max / mean − 1 of its loads.";
  if (scene.marks.size() > 1) text += " Corners mark a band's hottest expert, from twice the mean.";
  for (const std::string& sentence : heatmap_words::reading_sentences(heatmap)) text += " " + sentence;
  if (heatmap.calls_left_out > 0) {
    text += fmt::format(" Left out: {}.", counted(heatmap.calls_left_out, "backward or recompute call"));
  }
  if (std::min(scene.cell_width, scene.row_height) * scene.scale < 1) {
    text += " Cells that share a pixel show their largest load; filter by step, role or rank to see each.";
  }
  return text;
}

}  // namespace

Scene lay_out(const Heatmap& heatmap, const Report& report, const Colormap& colormap, int dpi,
              Typesetter& typesetter) {
  constexpr double kNarrowestPage = 800;
  constexpr double kFootnoteRoom = 150;

  Scene scene{.largest_load = largest_load(heatmap)};
  ColumnWriter columns(heatmap, colormap, typesetter, scene);
  scene.width = std::max(columns.width() + 2 * kMargin, kNarrowestPage);

  MarginWriter margins(scene, typesetter);
  margins.add_title(heatmap);
  margins.add_paragraph(extent_line(heatmap), {13}, kMutedInk);
  margins.add_paragraph(worst_line(heatmap), {13}, kInk);
  if (const std::string notice = picture::loss_notice(report.diagnostics); !notice.empty()) {
    margins.add_paragraph(notice, {13, true}, picture::kLossColor);
  }
  margins.add_color_bar(colormap);
  margins.y = columns.add({kMargin, margins.y}) + 6;

  scene.scale = affordable_dpi(dpi, scene.width, margins.y + kFootnoteRoom) / kUnitsPerInch;
  margins.add_paragraph(footnote(heatmap, scene), {11}, kMutedInk);
  scene.height = std::ceil(margins.y + kMargin - 6);
  return scene;
}

}  // namespace rlinsight::heatmap_picture
