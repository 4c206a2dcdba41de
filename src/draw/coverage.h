#pragma once

#include <algorithm>
#include <cmath>

#include "rlinsight/draw/geometry.h"

namespace rlinsight {

// Calls visit(x, y, share) for each pixel within `clip` that `rect` covers some share of.
template <typename Visit>
void for_each_covered_pixel(Rect rect, Rect clip, Visit visit) {
  // Scaling leaves an edge that is meant to lie between two pixels a hair off it.
  constexpr double kRoundingError = 1e-7;
  const double left = std::max(rect.left, clip.left);
  const double right = std::min(rect.right, clip.right);
  const double top = std::max(rect.top, clip.top);
  const double bottom = std::min(rect.bottom, clip.bottom);
  const bool has_area = left < right && top < bottom;  // false for NaN too
  if (!has_area) return;
  for (int y = static_cast<int>(top + kRoundingError); y < bottom - kRoundingError; ++y) {
    const double height = std::min<double>(y + 1, bottom) - std::max<double>(y, top);
    for (int x = static_cast<int>(left + kRoundingError); x < right - kRoundingError; ++x) {
      const double share = height * (std::min<double>(x + 1, right) - std::max<double>(x, left));
      visit(x, y, share > 1 - kRoundingError ? 1 : share);
    }
  }
}

}  // namespace rlinsight
