#include "rlinsight/draw/palette.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace rlinsight {
namespace {

// Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
constexpr std::array<Color, 12> kChosenColors{{{0x00, 0x72, 0xB2},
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
constexpr std::size_t kDistinctColors = 256;

// Björn Ottosson's colour space, in which distance is close to perceived difference.
struct Oklab {
  double lightness;
  double a;
  double b;

  [[nodiscard]] double distance_to(const Oklab& other) const {
    return std::hypot(lightness - other.lightness, a - other.a, b - other.b);
  }
};

double linear_light(std::uint8_t channel) {
  const double value = channel / 255.0;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

Oklab oklab_of(Color color) {
  const double red = linear_light(color.red);
  const double green = linear_light(color.green);
  const double blue = linear_light(color.blue);
  const double l = std::cbrt(0.4122214708 * red + 0.5363325363 * green + 0.0514459929 * blue);
  const double m = std::cbrt(0.2119034982 * red + 0.6806995451 * green + 0.1073969566 * blue);
  const double s = std::cbrt(0.0883024619 * red + 0.2817188376 * green + 0.6299787005 * blue);
  return {0.2104542553 * l + 0.7936177850 * m - 0.0040720468 * s,
          1.9779984951 * l - 2.4285922050 * m + 0.4505937099 * s,
          0.0259040371 * l + 0.7827717662 * m - 0.8086757660 * s};
}

struct ColorCandidate {
  Color color;
  Oklab position;
  double clearance = HUGE_VAL;  // to the nearest colour in use
};

// Neither grey nor garish, and with room for a darker and a paler shade.
std::vector<ColorCandidate> color_candidates() {
  constexpr int kLevels = 16;
  const auto level = [](int index) { return static_cast<std::uint8_t>(index % kLevels * 17); };
  std::vector<ColorCandidate> candidates;
  for (int i = 0; i < kLevels * kLevels * kLevels; ++i) {
    const Color color{level(i), level(i / kLevels), level(i / (kLevels * kLevels))};
    const Oklab position = oklab_of(color);
    const double chroma = std::hypot(position.a, position.b);
    if (position.lightness > 0.46 && position.lightness < 0.82 && chroma > 0.06 && chroma < 0.19) {
      candidates.push_back({color, position});
    }
  }
  return candidates;
}

// Each further colour is the candidate farthest from all before it.
std::vector<Color> extended_palette() {
  std::vector<Color> colors(kChosenColors.begin(), kChosenColors.end());
  std::vector<ColorCandidate> candidates = color_candidates();
  for (std::size_t i = 0; i < kDistinctColors; ++i) {
    if (i == colors.size()) {
      colors.push_back(std::ranges::max_element(candidates, {}, &ColorCandidate::clearance)->color);
    }
    const Oklab used = oklab_of(colors[i]);
    for (ColorCandidate& candidate : candidates) {
      candidate.clearance = std::min(candidate.clearance, candidate.position.distance_to(used));
    }
  }
  return colors;
}

}  // namespace

Color stage_color(std::uint32_t slot) {
  if (slot < kChosenColors.size()) return kChosenColors[slot];
  static const std::vector<Color> colors = extended_palette();
  return colors[slot % colors.size()];
}

Color mixed(Color from, Color to, double share) {
  const int weight = static_cast<int>(std::clamp(share, 0.0, 1.0) * 256);
  const auto mix = [weight](int a, int b) {
    return static_cast<std::uint8_t>((a * (256 - weight) + b * weight + 128) / 256);
  };
  return {mix(from.red, to.red), mix(from.green, to.green), mix(from.blue, to.blue)};
}

Color ink_on(Color background) { return oklab_of(background).lightness < 0.645 ? kWhite : kInk; }

std::string css_color(Color color) {
  return fmt::format("#{:02x}{:02x}{:02x}", color.red, color.green, color.blue);
}

}  // namespace rlinsight
