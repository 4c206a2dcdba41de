#include "rlinsight/io/encoding.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "rlinsight/base/parallel.h"

namespace rlinsight {
namespace {

std::string text_of_letters(std::size_t size, unsigned letters) {
  std::minstd_rand random(size + 1);
  std::string text(size, '\0');
  for (char& letter : text) letter = static_cast<char>(random() % letters);
  return text;
}

TEST(ZlibCompress, PiecesMakeOneStreamThatIsTheSameOnAnyThreads) {
  constexpr std::size_t kPiece = std::size_t{256} << 10U;
  for (const std::size_t size : {0 * kPiece, kPiece, kPiece + 1, 17 * kPiece}) {
    // With 256 letters, nothing can be saved.
    const std::string text = text_of_letters(size, size == kPiece + 1 ? 256 : 2);
    const std::string packed = zlib_compress(text, 1);
    std::string unpacked(size + 1, '\0');
    uLongf length = unpacked.size();
    ASSERT_EQ(uncompress(reinterpret_cast<Bytef*>(unpacked.data()), &length,
                         reinterpret_cast<const Bytef*>(packed.data()), packed.size()),
              Z_OK);
    EXPECT_TRUE(unpacked.substr(0, length) == text) << size;
    parallel_for(1, 3, [&](std::size_t) { EXPECT_TRUE(zlib_compress(text, 1) == packed) << size; });
  }
}

}  // namespace
}  // namespace rlinsight
