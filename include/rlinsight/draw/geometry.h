#pragma once

namespace rlinsight {

// x grows to the right and y downwards.
struct Point {
  double x = 0;
  double y = 0;
};

struct Rect {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  [[nodiscard]] double width() const { return right - left; }
  [[nodiscard]] double height() const { return bottom - top; }
  [[nodiscard]] Point center() const { return {(left + right) / 2, (top + bottom) / 2}; }
  [[nodiscard]] Rect scaled(double factor) const {
    return {left * factor, top * factor, right * factor, bottom * factor};
  }
};

}  // namespace rlinsight
