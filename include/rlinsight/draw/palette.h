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

inline constexpr Color kWhite{0xFF, 0xFF, 0xFF};
inline constexpr Color kInk{0x1B, 0x1F, 0x24};
inline constexpr Color kMutedInk{0x57, 0x60, 0x6A};

// The colour of Stage::color. Any slot is valid. The first ones are the easiest to tell apart, and the
// first 256 all differ.
Color stage_color(std::uint32_t slot);

// `from` at share 0, `to` at share 1.
Color mixed(Color from, Color to, double share);

// White or ink, whichever reads better on `background`.
Color ink_on(Color background);

// "#0072b2".
std::string css_color(Color color);

}  // namespace rlinsight
