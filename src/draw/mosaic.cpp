#include "rlinsight/draw/mosaic.h"

#include "coverage.h"

namespace rlinsight {

void Mosaic::paint(Image& image, const std::function<void(Mosaic&)>& add_tiles) {
  constexpr int kBandHeight = 64;
  Mosaic mosaic;
  for (int top = 0; top < image.height(); top += kBandHeight) {
    const double bottom = std::min(top + kBandHeight, image.height());
    mosaic.band_ = {0, static_cast<double>(top), static_cast<double>(image.width()), bottom};
    mosaic.sums_.assign(static_cast<std::size_t>(image.width()) * kBandHeight, {});
    add_tiles(mosaic);
    mosaic.resolve(image);
  }
}

void Mosaic::add(Rect tile, Color color) {
  for_each_covered_pixel(tile, band_, [&](int x, int y, double share) {
    const auto area = static_cast<float>(share);
    Sum& sum = sum_at(x, y);
    sum.red += area * static_cast<float>(color.red);
    sum.green += area * static_cast<float>(color.green);
    sum.blue += area * static_cast<float>(color.blue);
    sum.area += area;
  });
}

Mosaic::Sum& Mosaic::sum_at(int x, int y) {
  const auto row = static_cast<std::size_t>(y - static_cast<int>(band_.top));
  return sums_[row * static_cast<std::size_t>(band_.right) + static_cast<std::size_t>(x)];
}

void Mosaic::resolve(Image& image) {
  constexpr float kLeastOpacity = 0.4F;
  constexpr float kFullyCovered = 0.999F;
  for_each_covered_pixel(band_, band_, [&](int x, int y, double /*share*/) {
    const Sum& sum = sum_at(x, y);
    if (sum.area <= 0) return;
    const auto mean = [&](float total) { return static_cast<std::uint8_t>(std::lrint(total / sum.area)); };
    image.blend(x, y, {mean(sum.red), mean(sum.green), mean(sum.blue)},
                sum.area > kFullyCovered ? 1 : std::max(sum.area, kLeastOpacity));
  });
}

}  // namespace rlinsight
