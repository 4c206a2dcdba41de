#include "rlinsight/io/text_decoder.h"

#include <gtest/gtest.h>

#include "rlinsight/base/error.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/text_window.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace rlinsight::text_decoder_test {
namespace {

// The compiler encodes the literal; this only lays out its units.
template <typename Unit>
std::string bytes_of(std::basic_string_view<Unit> text, bool big_endian) {
  std::string bytes;
  for (const Unit unit : text) {
    for (std::size_t at = 0; at < sizeof(Unit); ++at)
      bytes += static_cast<char>(unit >> (8 * (big_endian ? sizeof(Unit) - 1 - at : at)));
  }
  return bytes;
}

std::string utf16(std::u16string_view text, bool big_endian = false) { return bytes_of(text, big_endian); }

TEST(TextDecoder, ReadsTheEncodingThatTheMarkNames) {
  EXPECT_EQ(decoded_text("\uFEFFaé算😀"), "aé算😀");
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(decoded_text(utf16(u"\uFEFFaé算😀", big_endian)), "aé算😀");
    EXPECT_EQ(decoded_text(bytes_of<char32_t>(U"\uFEFFaé算😀", big_endian)), "aé算😀");
    EXPECT_EQ(decoded_text(utf16(u"\uFEFF", big_endian)), "");
  }
}

TEST(TextDecoder, GuessesAndRepairsNothing) {
  for (const std::string& bytes : std::vector<std::string>{"", "\xFF", "caf\xE9", utf16(u"no mark")})
    EXPECT_EQ(decoded_text(bytes), bytes);
  EXPECT_EQ(decoded_text("\uFEFFcaf\xE9"), "caf\xE9");
}

TEST(TextDecoder, BrokenUtf16CostsOneCharacter) {
  EXPECT_EQ(decoded_text(utf16(u"\uFEFFx\xD83Dy\xDE00z")), "x\uFFFDy\uFFFDz");
  EXPECT_EQ(decoded_text(utf16(u"\uFEFFxy") + "z"), "xy");
}

TEST(TextDecoder, RefusesAMarkThatItCannotConvert) {
  EXPECT_THROW(decoded_text("\xDD\x73\x66\x73 is the mark of UTF-EBCDIC"), Error);
}

TEST(TextDecoder, FilesGiveTheSameLinesInWindowsOfAnySize) {
  constexpr int kLines = 9000;  // several of the decoder's chunks
  std::u16string wide = u"\uFEFF";
  std::string narrow = "\uFEFF";
  for (int line = 0; line < kLines; ++line) {
    wide += u"aé算😀z\n";
    narrow += "aé算😀z\n";
  }
  testing::TempFolder folder;
  for (const std::string& bytes : {narrow, utf16(wide), utf16(wide, true), testing::gzipped(utf16(wide))}) {
    for (const std::size_t size : {std::size_t{4}, std::size_t{1001}, TextWindow::kDefaultSize}) {
      TextWindow window(folder.write("lines.txt", bytes), size);
      int lines = 0;
      for (std::string_view line; next_line(window, line); ++lines) ASSERT_EQ(line, "aé算😀z") << size;
      EXPECT_EQ(lines, kLines) << size;
      EXPECT_EQ(window.damage(), StreamDamage::None);
    }
  }
}

}  // namespace
}  // namespace rlinsight::text_decoder_test
