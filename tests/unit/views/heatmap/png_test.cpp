#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/decoded_png.h"
#include "views/heatmap/outputs/outputs.h"
#include "views/heatmap/png/scene.h"

namespace rlinsight::heatmap_picture {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

using Loads = std::vector<std::int64_t>;

struct Shape {
  int ranks;
  std::size_t layers;
  std::size_t experts;
};

class HeatmapPng : public testing::Test {
 protected:
  // Colours that nothing else in the picture has, for each third of the range.
  static constexpr Color kCold{1, 2, 200};
  static constexpr Color kWarm{1, 200, 2};
  static constexpr Color kHot{200, 1, 201};

  HeatmapPng() {
    for (std::size_t i = 0; i < Colormap::kLevels; ++i) {
      colormap.colors[i] = std::array{kCold, kWarm, kHot}[3 * i / Colormap::kLevels];
    }
  }

  static ExpertLayer layer_of(Loads loads) {
    ExpertLayer layer{.tokens = std::reduce(loads.begin(), loads.end())};
    layer.hottest = static_cast<std::uint32_t>(std::ranges::max_element(loads) - loads.begin());
    layer.mean = static_cast<double>(layer.tokens) / static_cast<double>(loads.size());
    layer.max_vio = layer.tokens > 0 ? static_cast<double>(loads[layer.hottest]) / layer.mean - 1 : 0;
    layer.loads = std::move(loads);
    return layer;
  }

  void set_layer(std::uint32_t band, std::uint32_t index, Loads loads) {
    const ExpertLayer& layer = heatmap.bands[band].layers[index] = layer_of(std::move(loads));
    heatmap.experts = std::max(heatmap.experts, static_cast<std::uint32_t>(layer.loads.size()));
    if (layer.max_vio <= heatmap.max_vio) return;
    heatmap.max_vio = layer.max_vio;
    heatmap.worst_band = band;
    heatmap.worst_layer = index;
  }

  void fill(Shape shape, std::int64_t load = 10, const std::string& role = "actor_update") {
    heatmap = {.experts = static_cast<std::uint32_t>(shape.experts)};
    const std::vector layers(shape.layers, layer_of(Loads(shape.experts, load)));
    for (int rank = 0; rank < shape.ranks; ++rank) {
      heatmap.bands.push_back({.step = 7, .role = role, .rank = rank, .layers = layers});
    }
    heatmap.groups.push_back({.bands = static_cast<std::uint32_t>(shape.ranks)});
  }

  void heat(std::uint32_t band, std::uint32_t layer, std::size_t expert, std::int64_t load) {
    Loads loads = heatmap.bands[band].layers[layer].loads;
    loads[expert] = load;
    set_layer(band, layer, loads);
  }

  Scene scene(int dpi = 200) { return lay_out(heatmap, report, colormap, dpi, typesetter); }
  [[nodiscard]] Image picture(int dpi) const {
    return decoded_png(heatmap_png(heatmap, report, colormap, dpi));
  }

  std::vector<std::string> words(int dpi = 200) {
    std::vector<std::string> texts;
    for (const Label& label : scene(dpi).labels) texts.push_back(label.text);
    return texts;
  }

  // Below the colour bar.
  PixelPatch cells_in(const Image& image, int dpi, Color wanted) {
    const auto top = static_cast<int>(scene(dpi).columns.front().rows.front().top * dpi / 100);
    const Color* first = &image.at(0, top);
    return pixels_where(image, [&](const Color& color) { return &color >= first && color == wanted; });
  }

  void expect_text_inside_and_apart() {
    const Scene drawn = scene();
    std::vector<std::pair<Rect, std::string>> boxes;
    for (const Label& label : drawn.labels) {
      const double length = typesetter.width(label.text, label.style.font);
      const double left = label.anchor.x - length * static_cast<int>(label.style.align) / 2;
      const double half = label.style.font.size / 2;
      const Rect box{left, label.anchor.y - half, left + length, label.anchor.y + half};
      EXPECT_TRUE(box.left >= 0 && box.right <= drawn.width && box.top >= 0 && box.bottom <= drawn.height)
          << label.text;
      boxes.emplace_back(box, label.text);
    }
    std::ranges::sort(boxes, {}, [](const auto& box) { return box.first.top; });
    for (auto one = boxes.begin(); one != boxes.end(); ++one) {
      for (auto other = one + 1; other != boxes.end() && other->first.top < one->first.bottom; ++other) {
        EXPECT_TRUE(one->first.right <= other->first.left || other->first.right <= one->first.left)
            << one->second << " overlaps " << other->second;
      }
    }
  }

  Report report;
  Heatmap heatmap;
  Colormap colormap;
  Typesetter typesetter;
};

TEST_F(HeatmapPng, ExpertsRunAcrossAndLayersDown) {
  fill({1, 2, 3});
  set_layer(0, 0, {10, 10, 50});
  set_layer(0, 1, {10, 90, 10});
  const Image image = picture(100);
  const PixelPatch all = cells_in(image, 100, kCold);
  const PixelPatch warm = cells_in(image, 100, kWarm);
  const PixelPatch hot = cells_in(image, 100, kHot);
  EXPECT_NEAR(warm.left, all.left + all.width() * 2.0 / 3, 3);
  EXPECT_NEAR(warm.bottom, all.top + all.height() / 2.0, 3);
  EXPECT_NEAR(hot.left, all.left + all.width() / 3.0, 3);
  EXPECT_NEAR(hot.right, warm.left, 3);
  EXPECT_NEAR(hot.top, warm.bottom, 3);
}

TEST_F(HeatmapPng, NamesBandsLoadsAndTheWorstLayer) {
  fill({2, 2, 3});
  set_layer(1, 0, {500, 500, 2000});
  EXPECT_THAT(words(), IsSupersetOf({"step 7", "actor_update", "rank 0", "rank 1", "layer", "expert",
                                     "tokens per expert", "2,000", "1.00"}));
  EXPECT_THAT(words(), Contains(HasSubstr("rank 1, layer 0, where expert 2 has 2,000 of 3,000")));
}

TEST_F(HeatmapPng, TwoDumpsOfOneRankAreToldApartByTheirPaths) {
  fill({2, 2, 3});
  heatmap.bands[0].source = "runs/monday/rank0";
  heatmap.bands[1].source = "runs/friday/rank0";
  EXPECT_THAT(words(), Not(Contains("monday")));
  heatmap.bands[1].rank = 0;
  EXPECT_THAT(words(), IsSupersetOf({"monday", "friday"}));
}

TEST_F(HeatmapPng, SaysWhenDataIsSyntheticOrIncomplete) {
  fill({1, 1, 3});
  EXPECT_THAT(words(), Not(Contains(testing::AnyOf("synthetic data", HasSubstr("Incomplete")))));
  heatmap.synthetic = true;
  report.diagnostics.push_back({.severity = Severity::Loss, .file = "a.pt"});
  EXPECT_THAT(words(), Contains("synthetic data"));
  EXPECT_THAT(words(), Contains(HasSubstr("Incomplete: input was lost in 1 file")));
}

TEST_F(HeatmapPng, DpiScalesThePictureUpToABound) {
  fill({1, 2, 3});
  const Image small = picture(50);
  const Image large = picture(100);
  EXPECT_NEAR(large.width(), 2 * small.width(), 1);
  EXPECT_NEAR(large.height(), 2 * small.height(), 1);
  fill({16, 48, 128});
  const Scene huge = scene(1200);
  EXPECT_NEAR(huge.width * huge.height * huge.scale * huge.scale, 95e6, 5e6);
}

TEST_F(HeatmapPng, ALargeModelKeepsEveryCellAndName) {
  fill({64, 60, 256});
  const Scene drawn = scene();
  EXPECT_GE(std::min(drawn.cell_width, drawn.row_height) * drawn.scale, 3);
  EXPECT_LE(std::max(drawn.width, drawn.height) * drawn.scale, 6000);
  std::size_t rows = 0;
  for (const CellColumn& column : drawn.columns) rows += column.rows.size();
  EXPECT_EQ(rows, 64U * 60);
  const std::vector<std::string> texts = words();
  for (int rank = 0; rank < 64; ++rank) EXPECT_THAT(texts, Contains(fmt::format("rank {}", rank)));
  EXPECT_THAT(texts, Not(Contains(HasSubstr("share a pixel"))));
}

TEST_F(HeatmapPng, AHotExpertSurvivesCellsSmallerThanAPixel) {
  constexpr int kDpi = 30;
  fill({64, 60, 256});
  // One in each band, on every alignment with the pixels.
  for (std::uint32_t band = 0; band < 64; ++band) heat(band, 10 + band % 41, 100 + band, 1000);
  EXPECT_THAT(words(kDpi), Contains(HasSubstr("share a pixel")));
  EXPECT_EQ(cells_in(picture(kDpi), kDpi, kHot).count, 64);
}

TEST_F(HeatmapPng, AShortLayerLeavesItsMissingExpertsBlank) {
  fill({1, 2, 4});
  set_layer(0, 0, {50, 50});
  set_layer(0, 1, {90, 90, 90, 90});
  const Image image = picture(50);
  EXPECT_NEAR(2 * cells_in(image, 50, kWarm).width(), cells_in(image, 50, kHot).width(), 3);
  EXPECT_EQ(cells_in(image, 50, kCold).count, 0);
}

TEST_F(HeatmapPng, ALostLayerDoesNotPassForAnIdleOne) {
  fill({1, 2, 3});
  heatmap.bands[0].layers[1] = {.loads = {0, 0, 0}, .lost = true};
  EXPECT_THAT(words(), Contains("lost"));
  EXPECT_EQ(cells_in(picture(50), 50, kCold).count, 0);
}

TEST_F(HeatmapPng, LayersWithoutTokensGetTheLowestColour) {
  fill({1, 2, 3}, 0);
  const Image image = picture(50);
  EXPECT_GT(cells_in(image, 50, kCold).count, 0);
  EXPECT_EQ(cells_in(image, 50, kHot).count, 0);
}

TEST_F(HeatmapPng, TextNeverOverlapsOrLeavesThePage) {
  for (const Shape shape : {Shape{1, 1, 1},
                            {2, 3, 3},
                            {16, 12, 32},
                            {32, 48, 128},
                            {64, 60, 256},
                            {1, 3000, 8},
                            {2000, 1, 8},
                            {1, 2, 20'000}}) {
    for (const std::string& role : {std::string("ref"), std::string(300, 'W')}) {
      SCOPED_TRACE(fmt::format("{} x {} x {}", shape.ranks, shape.layers, shape.experts));
      fill(shape, 10, role);
      heatmap.title = role;
      heat(0, 0, 0, 123'456'789'012);
      expect_text_inside_and_apart();
    }
  }
}

TEST_F(HeatmapPng, NumbersMoreThanTheFirstLayerOfAShortPanel) {
  fill({72, 12, 64});
  EXPECT_GE(std::ranges::count(words(), "5"), 72);
}

}  // namespace
}  // namespace rlinsight::heatmap_picture
