#pragma once

#include <png.h>

#include <algorithm>
#include <ostream>
#include <stdexcept>
#include <string_view>

#include "rlinsight/draw/image.h"

namespace rlinsight {

inline std::ostream& operator<<(std::ostream& out, Color color) { return out << css_color(color); }

inline Image decoded_png(std::string_view bytes) {
  png_image header{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_memory(&header, bytes.data(), bytes.size()) == 0) {
    throw std::runtime_error(header.message);
  }
  header.format = PNG_FORMAT_RGB;
  Image image(static_cast<int>(header.width), static_cast<int>(header.height), {});
  if (png_image_finish_read(&header, nullptr, &image.at(0, 0), 0, nullptr) == 0) {
    throw std::runtime_error(header.message);
  }
  return image;
}

// The pixels that pass a test: how many, and the box around them. `right` and `bottom` are one past the last.
struct PixelPatch {
  int count = 0;
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] int width() const { return right - left; }
  [[nodiscard]] int height() const { return bottom - top; }
};

template <typename Test>
PixelPatch pixels_where(const Image& image, Test test) {
  PixelPatch patch{.left = image.width(), .top = image.height()};
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      if (!test(image.at(x, y))) continue;
      patch = {patch.count + 1, std::min(patch.left, x), std::min(patch.top, y), std::max(patch.right, x + 1),
               y + 1};
    }
  }
  return patch;
}

}  // namespace rlinsight
