#include "rlinsight/draw/colormap.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "rlinsight/base/error.h"
#include "support/decoded_png.h"

namespace rlinsight {
namespace {

std::string colormap_refusal(std::string_view name) {
  try {
    colormap_named(name);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ExitCode::Usage);
    return error.what();
  }
  return "accepted";
}

TEST(Colormap, AgreesWithMatplotlib) {
  // From matplotlib 3.6.3: colormaps[name](share, bytes=True).
  constexpr std::array kShares{0.0, 0.25, 0.62, 1.0};
  const std::map<std::string, std::array<Color, kShares.size()>> expected{
      {"viridis", {{{68, 1, 84}, {58, 82, 139}, {38, 172, 129}, {253, 231, 36}}}},
      {"magma", {{{0, 0, 3}, {80, 18, 123}, {228, 78, 100}, {251, 252, 191}}}},
      {"cividis", {{{0, 34, 77}, {67, 78, 107}, {153, 146, 118}, {253, 231, 55}}}},
      {"coolwarm", {{{58, 76, 192}, {141, 175, 253}, {243, 197, 175}, {179, 3, 38}}}},
      {"jet", {{{0, 0, 127}, {0, 128, 255}, {221, 255, 24}, {127, 0, 0}}}},
      {"hot", {{{10, 0, 0}, {178, 0, 0}, {255, 170, 0}, {255, 255, 255}}}},
      {"YlOrRd", {{{255, 255, 204}, {254, 216, 117}, {252, 80, 42}, {128, 0, 38}}}},
      {"RdBu_r", {{{5, 48, 97}, {107, 172, 208}, {251, 208, 185}, {103, 0, 31}}}},
      {"turbo_r", {{{122, 4, 2}, {251, 128, 34}, {53, 243, 148}, {48, 18, 59}}}},
      {"tab10", {{{31, 119, 180}, {44, 160, 44}, {227, 119, 194}, {23, 190, 207}}}},
      {"Set1", {{{228, 26, 28}, {77, 175, 74}, {255, 255, 51}, {153, 153, 153}}}},
  };
  for (const auto& [name, colors] : expected) {
    for (std::size_t i = 0; i < kShares.size(); ++i) {
      const Color color = colormap_named(name).at(kShares[i]);
      for (const auto channel : {&Color::red, &Color::green, &Color::blue}) {
        EXPECT_NEAR(color.*channel, colors[i].*channel, 2) << name << " at " << kShares[i];
      }
    }
  }
}

TEST(Colormap, EveryNameHasItsReverse) {
  EXPECT_EQ(colormap_names().size(), 83U);
  for (const std::string& name : colormap_names()) {
    auto colors = colormap_named(name + "_r").colors;
    std::ranges::reverse(colors);
    EXPECT_EQ(colors, colormap_named(name).colors) << name;
  }
}

TEST(Colormap, SharesBeyondTheRangeGetTheNearerEnd) {
  const Colormap grey = colormap_named("grey");
  EXPECT_EQ(grey.at(-3), Color{});
  EXPECT_EQ(grey.at(std::nan("")), Color{});
  EXPECT_EQ(grey.at(HUGE_VAL), kWhite);
}

TEST(Colormap, AnUnknownNameGetsTheNearest) {
  EXPECT_THAT(colormap_refusal("virdis"), testing::HasSubstr("'virdis'. Did you mean viridis?"));
  EXPECT_THAT(colormap_refusal("ylorrd_r"), testing::HasSubstr("Did you mean YlOrRd_r?"));
  for (const char* name : {"", "_r", "#", "viridis_r_r", "viridis 00"}) {
    EXPECT_THAT(colormap_refusal(name), testing::HasSubstr("unknown colormap")) << name;
  }
}

}  // namespace
}  // namespace rlinsight
