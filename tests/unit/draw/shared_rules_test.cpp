#include <gtest/gtest.h>

#include "rlinsight/draw/colormap.h"
#include "rlinsight/draw/palette.h"
#include "rlinsight/draw/ticks.h"
#include "support/rules.h"

namespace rlinsight {
namespace {

Color from_css(const std::string& css) {
  const auto channel = [&](std::size_t at) {
    return static_cast<std::uint8_t>(std::stoi(css.substr(at, 2), nullptr, 16));
  };
  return {channel(1), channel(3), channel(5)};
}

}  // namespace

TEST(SharedRules, NiceSteps) {
  for (const auto& row : rule_cases("nice_steps"))
    EXPECT_EQ(nice_step(row.at("length"), row.at("parts")), row.at("step").get<std::int64_t>()) << row;
}

TEST(SharedRules, ColorMixes) {
  for (const auto& row : rule_cases("color_mixes")) {
    EXPECT_EQ(css_color(mixed(from_css(row.at("from")), from_css(row.at("to")), row.at("share"))),
              row.at("mixed").get<std::string>());
  }
}

TEST(SharedRules, Inks) {
  for (const auto& row : rule_cases("inks"))
    EXPECT_EQ(css_color(ink_on(from_css(row.at("background")))), row.at("ink").get<std::string>()) << row;
}

TEST(SharedRules, ColormapLevels) {
  Colormap reds;
  for (std::uint8_t level = 0; Color & color : reds.colors) color.red = level++;
  for (const auto& row : rule_cases("colormap_levels"))
    EXPECT_EQ(reds.at(row.at("share")).red, row.at("level").get<int>()) << row;
}

}  // namespace rlinsight
