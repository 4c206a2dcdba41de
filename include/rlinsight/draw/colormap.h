#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/draw/palette.h"

namespace rlinsight {

struct Colormap {
  static constexpr std::size_t kLevels = 256;

  std::string name;
  std::array<Color, kLevels> colors;  // from the lowest value to the highest

  // `share` runs from 0 to 1. Anything beyond gets the colour of the nearer end, and NaN the lowest.
  [[nodiscard]] Color at(double share) const {
    if (share >= 1) return colors.back();
    return share > 0 ? colors[static_cast<std::size_t>(share * kLevels)] : colors.front();
  }
};

// One of matplotlib's colormaps, reversed if the name ends in "_r". For an unknown name it throws a usage
// Error that suggests the nearest.
Colormap colormap_named(std::string_view name);

// Without their "_r" forms.
std::vector<std::string> colormap_names();

}  // namespace rlinsight
