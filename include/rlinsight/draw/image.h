#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/draw/palette.h"

namespace rlinsight {

class Image {
 public:
  // Throws Error for a size that is empty or would take more than 768 MiB.
  Image(int width, int height, Color background);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] const Color& at(int x, int y) const { return pixels_[index(x, y)]; }
  Color& at(int x, int y) { return pixels_[index(x, y)]; }

  // Does nothing outside the image.
  void blend(int x, int y, Color color, double opacity) {
    if (x < 0 || y < 0 || x >= width_ || y >= height_ || opacity <= 0) return;
    at(x, y) = opacity >= 1 ? color : mixed(at(x, y), color, opacity);
  }

 private:
  [[nodiscard]] std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y) * static_cast<std::size_t>(width_) + static_cast<std::size_t>(x);
  }

  int width_;
  int height_;
  std::vector<Color> pixels_;
};

// The bytes of a PNG file. They depend on nothing but the arguments. `dpi` sets its size in print.
std::string encode_png(const Image& image, std::optional<int> dpi = {});

}  // namespace rlinsight
