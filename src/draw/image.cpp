#include "rlinsight/draw/image.h"

#include <fmt/format.h>
#include <png.h>
#include <zlib.h>

#include <cmath>
#include <memory>

#include "rlinsight/base/error.h"

namespace rlinsight {
namespace {

std::string big_endian(std::uint64_t value) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

// libpng's simplified interface cannot write this chunk.
void insert_resolution(std::string& png, int dpi) {
  constexpr std::size_t kEndOfHeader = 33;
  const std::string per_metre = big_endian(static_cast<std::uint64_t>(std::lround(dpi / 0.0254)));
  const std::string chunk = "pHYs" + per_metre + per_metre + static_cast<char>(PNG_RESOLUTION_METER);
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  png.insert(kEndOfHeader, big_endian(chunk.size() - 4) + chunk + big_endian(checksum));
}

}  // namespace

Image::Image(int width, int height, Color background) : width_(width), height_(height) {
  constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;
  if (width < 1 || height < 1 || std::int64_t{width} * height > kMostPixels) {
    throw Error(fmt::format(
        "Cannot draw a picture of {} x {} pixels. Choose a size between one pixel and {} million.", width,
        height, kMostPixels / 1'000'000));
  }
  pixels_.assign(index(0, height), background);
}

std::string encode_png(const Image& image, std::optional<int> dpi) {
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
  std::string png(buffer.get(), size);
  if (dpi) insert_resolution(png, *dpi);
  return png;
}

}  // namespace rlinsight
