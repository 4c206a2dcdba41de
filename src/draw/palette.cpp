#include "rlinsight/draw/palette.h"

#include <fmt/format.h>

#include <array>

namespace rlinsight {

Color stage_color(std::uint32_t slot) {
  // Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
  static constexpr std::array<Color, 12> kColors{{{0x00, 0x72, 0xB2},
                                                  {0x00, 0x9E, 0x73},
                                                  {0x56, 0xB4, 0xE9},
                                                  {0xE6, 0x9F, 0x00},
                                                  {0xCC, 0x79, 0xA7},
                                                  {0xD5, 0x5E, 0x00},
                                                  {0x99, 0x99, 0x33},
                                                  {0x88, 0x22, 0x55},
                                                  {0x77, 0x66, 0xCC},
                                                  {0x44, 0xAA, 0x99},
                                                  {0xDD, 0xCC, 0x77},
                                                  {0x88, 0x88, 0x88}}};
  return kColors[slot % kColors.size()];
}

std::string css_color(Color color) {
  return fmt::format("#{:02x}{:02x}{:02x}", color.red, color.green, color.blue);
}

}  // namespace rlinsight
