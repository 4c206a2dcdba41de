#pragma once

#include <cstdint>
#include <string>

namespace rlinsight {

struct Color {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  friend bool operator==(const Color&, const Color&) = default;
};

// The colour of Stage::color. Any slot is valid; the first ones are the easiest to tell apart.
Color stage_color(std::uint32_t slot);

// "#0072b2".
std::string css_color(Color color);

}  // namespace rlinsight
