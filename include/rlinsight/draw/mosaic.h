#pragma once

#include <functional>
#include <vector>

#include "rlinsight/draw/geometry.h"
#include "rlinsight/draw/image.h"

namespace rlinsight {

// Paints tiles that may be far smaller than a pixel. Blending them one by one would leave seams between
// neighbours and let the last one hide the others. Here a pixel gets the mean of all that falls on it,
// weighted by area, and stays visible however little that is.
class Mosaic {
 public:
  // Calls `add_tiles` once for each band of the image, as the sums of a whole one take too much memory.
  static void paint(Image& image, const std::function<void(Mosaic&)>& add_tiles);

  // Tiles are in pixels. Those outside the band are ignored, so asking first only saves time.
  [[nodiscard]] bool reaches(Rect tile) const { return tile.top < band_.bottom && tile.bottom > band_.top; }
  void add(Rect tile, Color color);

 private:
  struct Sum {
    float red = 0;
    float green = 0;
    float blue = 0;
    float area = 0;
  };

  Sum& sum_at(int x, int y);
  void resolve(Image& image);

  Rect band_;
  std::vector<Sum> sums_;
};

}  // namespace rlinsight
