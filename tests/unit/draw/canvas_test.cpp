#include "rlinsight/draw/canvas.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "rlinsight/base/error.h"
#include "support/decoded_png.h"

namespace rlinsight {
namespace {

class CanvasTest : public testing::Test {
 protected:
  static constexpr Color kBlack{0, 0, 0};

  // In pixels, for black on white.
  [[nodiscard]] double inked_area() const {
    double area = 0;
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) area += 1 - image.at(x, y).red / 255.0;
    }
    return area;
  }
  [[nodiscard]] PixelPatch ink() const {
    return pixels_where(image, [](Color color) { return color != kWhite; });
  }

  Image image{200, 100, kWhite};
  Typesetter typesetter;
  Canvas canvas{image, typesetter, 2};
};

TEST_F(CanvasTest, FillsExactlyTheAreaOfARectangle) {
  canvas.fill({1.25, 2, 11.1, 7.3}, kBlack);
  EXPECT_NEAR(inked_area(), 19.7 * 10.6, 0.3);
  EXPECT_EQ(image.at(2, 4), (Color{128, 128, 128}));
  EXPECT_EQ(image.at(3, 4), kBlack);
  EXPECT_EQ(image.at(3, 3), kWhite);
}

TEST_F(CanvasTest, ClipsWhatLiesOutside) {
  canvas.fill({NAN, 0, 5, 5}, kBlack);
  canvas.fill({9, 9, 3, 3}, kBlack);
  canvas.text({-500, -500}, "far away", {});
  canvas.line({-9, -9}, {-900, 400}, 1, kBlack);
  EXPECT_EQ(ink().count, 0);
  canvas.fill({-1e30, -1e30, 1e30, 1}, kBlack);
  EXPECT_EQ(ink().count, 200 * 2);
}

TEST_F(CanvasTest, SnapsASliverToOnePixel) {
  canvas.fill(canvas.snapped({10.1, 5, 10.1001, 8}), kBlack);
  EXPECT_EQ(ink().width(), 1);
  EXPECT_DOUBLE_EQ(inked_area(), 6);
}

TEST_F(CanvasTest, OutlinesInsideTheRectangle) {
  canvas.outline({10, 10, 30, 20}, 1, kBlack);
  EXPECT_DOUBLE_EQ(inked_area(), 40 * 20 - 36 * 16);
}

TEST_F(CanvasTest, HatchesAThirdOfTheRectangle) {
  canvas.hatch({0, 0, 30, 30}, 6, kBlack, 1);
  EXPECT_NEAR(inked_area(), 60 * 60 / 3.0, 10);
  EXPECT_EQ(ink().right, 60);
}

TEST_F(CanvasTest, DrawsASlantedLineWithItsTrueArea) {
  canvas.line({10, 10}, {50, 40}, 2, kBlack);
  EXPECT_NEAR(inked_area(), 100 * 4 + std::numbers::pi * 2 * 2, 4);
  EXPECT_EQ(image.at(60, 50), kBlack);
}

TEST_F(CanvasTest, AlignsTextToItsAnchor) {
  canvas.text({50, 25}, "HHH", {{20}, kBlack, Align::Center});
  EXPECT_NEAR(ink().left + ink().right, 200, 2);
  EXPECT_NEAR(ink().top + ink().bottom, 100, 4);
}

TEST_F(CanvasTest, SurvivesEncodingPixelForPixel) {
  canvas.text({2, 20}, "round trip", {{16}, stage_color(3)});
  canvas.line({0, 0}, {100, 50}, 3, stage_color(0));
  const Image decoded = decoded_png(encode_png(image));
  ASSERT_EQ(decoded.width(), 200);
  ASSERT_EQ(decoded.height(), 100);
  for (int i = 0; i < 200 * 100; ++i) ASSERT_EQ(decoded.at(i % 200, i / 200), image.at(i % 200, i / 200));
}

TEST(Image, RefusesASizeThatCannotWork) {
  EXPECT_THROW(Image(0, 10, kWhite), Error);
  EXPECT_THROW(Image(100'000, 100'000, kWhite), Error);
}

}  // namespace
}  // namespace rlinsight
