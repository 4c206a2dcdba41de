#include "rlinsight/io/encoding.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <array>
#include <random>

namespace rlinsight {
namespace {

std::string text_of_letters(std::size_t size, unsigned letters) {
  std::minstd_rand random(size + 1);
  std::string text(size, '\0');
  for (char& letter : text) letter = static_cast<char>(random() % letters);
  return text;
}

TEST(ZlibCompress, ZlibReadsIt) {
  for (const std::size_t size : {0, 1, 300'000, 300'001}) {
    // With 256 letters, nothing can be saved.
    const std::string text = text_of_letters(size, size == 300'001 ? 256 : 2);
    const std::string packed = zlib_compress(text, 1);
    std::string unpacked(size + 1, '\0');
    uLongf length = unpacked.size();
    ASSERT_EQ(uncompress(reinterpret_cast<Bytef*>(unpacked.data()), &length,
                         reinterpret_cast<const Bytef*>(packed.data()), packed.size()),
              Z_OK);
    EXPECT_TRUE(unpacked.substr(0, length) == text) << size;
  }
}

TEST(Base64, GivesTheVectorsOfRfc4648) {
  const std::array expected{"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (std::size_t size = 0; size < expected.size(); ++size)
    EXPECT_EQ(base64(std::string_view("foobar", size)), expected.at(size));
  EXPECT_EQ(base64("\xFB\xFF\xBF\xFF"), "+/+//w==");
}

}  // namespace
}  // namespace rlinsight
