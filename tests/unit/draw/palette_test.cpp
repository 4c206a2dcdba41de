#include "rlinsight/draw/palette.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "support/decoded_png.h"

namespace rlinsight {
namespace {

TEST(Palette, DoesNotRepeatForHundredsOfStages) {
  std::set<std::string> colors;
  for (std::uint32_t slot = 0; slot < 256; ++slot) colors.insert(css_color(stage_color(slot)));
  EXPECT_EQ(colors.size(), 256);
  EXPECT_EQ(css_color(stage_color(0)), "#0072b2");
}

TEST(Palette, KeepsFortyStagesApart) {
  for (std::uint32_t slot = 1; slot < 40; ++slot) {
    for (std::uint32_t earlier = 0; earlier < slot; ++earlier) {
      const Color a = stage_color(slot);
      const Color b = stage_color(earlier);
      EXPECT_GT(std::hypot(a.red - b.red, a.green - b.green, a.blue - b.blue), 30) << slot << " " << earlier;
    }
  }
}

TEST(Palette, MixesAndContrasts) {
  EXPECT_EQ(mixed({0, 100, 200}, {200, 100, 0}, 0.25), (Color{50, 100, 150}));
  EXPECT_EQ(mixed(kInk, kWhite, 1), kWhite);
  EXPECT_EQ(ink_on({0, 0, 128}), kWhite);
  EXPECT_EQ(ink_on({255, 220, 0}), kInk);
}

}  // namespace
}  // namespace rlinsight
