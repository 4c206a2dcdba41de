#include "rlinsight/draw/mosaic.h"

#include <gtest/gtest.h>

#include "support/decoded_png.h"

namespace rlinsight {
namespace {

TEST(Mosaic, LeavesNoSeamBetweenTilesOrBands) {
  Image image(3, 200, kWhite);
  Mosaic::paint(image, [](Mosaic& mosaic) {
    for (int i = 0; i < 700; ++i) mosaic.add({0, i * 200 / 700.0, 3, (i + 1) * 200 / 700.0}, {10, 20, 30});
  });
  EXPECT_EQ(pixels_where(image, [](Color color) { return color == Color{10, 20, 30}; }).count, 600);
}

TEST(Mosaic, WeighsTilesByAreaAndNotByOrder) {
  Image image(1, 1, kWhite);
  Mosaic::paint(image, [](Mosaic& mosaic) {
    mosaic.add({0, 0, 1, 0.75}, {200, 0, 0});
    mosaic.add({0, 0.75, 1, 1}, {0, 0, 200});
  });
  EXPECT_EQ(image.at(0, 0), (Color{150, 0, 50}));
}

TEST(Mosaic, KeepsASpeckVisible) {
  Image image(2, 1, kWhite);
  Mosaic::paint(image, [](Mosaic& mosaic) { mosaic.add({0.5, 0.5, 0.501, 0.501}, {0, 0, 0}); });
  EXPECT_LT(image.at(0, 0).red, 180);
  EXPECT_EQ(image.at(1, 0), kWhite);
}

}  // namespace
}  // namespace rlinsight
