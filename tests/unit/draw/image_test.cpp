#include "rlinsight/draw/image.h"

#include <gmock/gmock.h>

#include "support/decoded_png.h"

namespace rlinsight {
namespace {

TEST(EncodePng, StatesTheResolutionOnlyWhenGiven) {
  using namespace std::string_literals;
  const Image image(3, 2, kInk);
  EXPECT_EQ(encode_png(image).find("pHYs"), std::string::npos);

  // 7,874 pixels per metre each way, then the checksum, as in any file saved at 200 dpi.
  const std::string png = encode_png(image, 200);
  EXPECT_EQ(png.substr(33, 21), "\0\0\0\x09pHYs\0\0\x1e\xc2\0\0\x1e\xc2\x01\x6e\xd0\x75\x3e"s);
  EXPECT_EQ(decoded_png(png).at(2, 1), kInk);
}

}  // namespace
}  // namespace rlinsight
