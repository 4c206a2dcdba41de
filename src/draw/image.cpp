#include "rlinsight/draw/image.h"

#include <fmt/format.h>
#include <png.h>

#include <memory>

#include "rlinsight/base/error.h"

namespace rlinsight {

Image::Image(int width, int height, Color background) : width_(width), height_(height) {
  constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;
  if (width < 1 || height < 1 || std::int64_t{width} * height > kMostPixels) {
    throw Error(fmt::format(
        "Cannot draw a picture of {} x {} pixels. Choose a size between one pixel and {} million.", width,
        height, kMostPixels / 1'000'000));
  }
  pixels_.assign(index(0, height), background);
}

std::string encode_png(const Image& image) {
  static_assert(sizeof(Color) == 3, "libpng reads the pixels as packed RGB");
  png_image header{.version = PNG_IMAGE_VERSION,
                   .width = static_cast<png_uint_32>(image.width()),
                   .height = static_cast<png_uint_32>(image.height()),
                   .format = PNG_FORMAT_RGB,
                   // Charts are mostly flat colour, which needs neither row filters nor a deep search.
                   .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  // Left uninitialised, so that only the few pages the file fills take memory.
  const auto buffer = std::make_unique_for_overwrite<char[]>(size);  // NOLINT(*-avoid-c-arrays)
  if (png_image_write_to_memory(&header, buffer.get(), &size, 0, &image.at(0, 0), 0, nullptr) == 0) {
    throw Error(fmt::format("Cannot encode the picture: {}", header.message));
  }
  return {buffer.get(), size};
}

}  // namespace rlinsight
