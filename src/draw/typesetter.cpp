#include "rlinsight/draw/typesetter.h"

#include <fmt/format.h>
#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_ADVANCES_H

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <vector>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace embedded {
std::string_view regular_font();
std::string_view bold_font();
std::string_view cjk_font();
}  // namespace embedded

namespace {

// Glyphs are rendered at this many offsets within a pixel, which keeps small text evenly spaced.
constexpr int kSubpixelPhases = 4;

void check_freetype(FT_Error error) {
  if (error != 0) throw Error(fmt::format("Cannot draw text: FreeType error {}", error));
}

}  // namespace

class Typesetter::Glyphs {
 public:
  struct Glyph {
    FT_Face face = nullptr;
    FT_UInt index = 0;
    double advance = 0;  // at size 1
  };
  struct Bitmap {
    int left = 0;
    int top = 0;
    int width = 0;
    std::vector<std::uint8_t> coverage;
  };

  Glyphs() {
    FT_Library library = nullptr;
    check_freetype(FT_Init_FreeType(&library));
    library_.reset(library);
    regular_ = open(embedded::regular_font());
    bold_ = open(embedded::bold_font());
#ifdef RLINSIGHT_HAS_CJK_FONT
    cjk_ = open(embedded::cjk_font());
#endif
  }

  // One glyph, or those of an escape.
  const std::vector<Glyph>& spelling(std::uint32_t code, bool bold) {
    std::vector<Glyph>& glyphs = spellings_[{code, bold}];
    if (!glyphs.empty()) return glyphs;
    FT_Face own = bold ? bold_ : regular_;
    for (FT_Face face : {own, regular_, cjk_}) {
      if (face != nullptr && FT_Get_Char_Index(face, code) != 0) return glyphs = {glyph_in(face, code)};
    }
    for (const char letter :
         code > 0xFFFF ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code)) {
      glyphs.push_back(glyph_in(own, static_cast<unsigned char>(letter)));
    }
    return glyphs;
  }

  double advance(char32_t character, bool bold) {
    double total = 0;
    for (const Glyph& glyph : spelling(character, bold)) total += glyph.advance;
    return total;
  }

  const Bitmap& bitmap(const Glyph& glyph, double size, int phase) {
    const FT_F26Dot6 fixed_size = std::max(std::lround(size * 64), 64L);
    const auto [entry, is_new] = bitmaps_.try_emplace({glyph.face, glyph.index, fixed_size, phase});
    if (is_new) entry->second = render(glyph, fixed_size, phase);
    return entry->second;
  }

 private:
  // The library owns its faces.
  FT_Face open(std::string_view file) {
    FT_Face face = nullptr;
    check_freetype(FT_New_Memory_Face(library_.get(), reinterpret_cast<const FT_Byte*>(file.data()),
                                      static_cast<FT_Long>(file.size()), 0, &face));
    return face;
  }

  static Glyph glyph_in(FT_Face face, std::uint32_t code) {
    const FT_UInt index = FT_Get_Char_Index(face, code);
    FT_Fixed font_units = 0;
    check_freetype(FT_Get_Advance(face, index, FT_LOAD_NO_SCALE, &font_units));
    return {face, index, static_cast<double>(font_units) / face->units_per_EM};
  }

  static Bitmap render(const Glyph& glyph, FT_F26Dot6 size, int phase) {
    FT_Vector shift{phase * 64 / kSubpixelPhases, 0};
    FT_Set_Transform(glyph.face, nullptr, &shift);
    check_freetype(FT_Set_Char_Size(glyph.face, 0, size, 72, 72));
    check_freetype(
        FT_Load_Glyph(glyph.face, glyph.index, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP));
    const FT_Bitmap& source = glyph.face->glyph->bitmap;
    Bitmap bitmap{glyph.face->glyph->bitmap_left, glyph.face->glyph->bitmap_top,
                  static_cast<int>(source.width)};
    for (std::ptrdiff_t row = 0; row < source.rows; ++row) {
      const std::uint8_t* first = source.buffer + row * source.pitch;
      bitmap.coverage.insert(bitmap.coverage.end(), first, first + source.width);
    }
    return bitmap;
  }

  std::unique_ptr<FT_LibraryRec_, FT_Error (*)(FT_Library)> library_{nullptr, FT_Done_FreeType};
  FT_Face regular_ = nullptr;
  FT_Face bold_ = nullptr;
  FT_Face cjk_ = nullptr;
  std::map<std::pair<std::uint32_t, bool>, std::vector<Glyph>> spellings_;
  std::map<std::tuple<FT_Face, FT_UInt, FT_F26Dot6, int>, Bitmap> bitmaps_;
};

Typesetter::Typesetter() : glyphs_(std::make_unique<Glyphs>()) {}
Typesetter::~Typesetter() = default;

double Typesetter::width(std::string_view text, Font font) {
  double total = 0;
  for (const char32_t character : code_points(printable(text)))
    total += glyphs_->advance(character, font.bold);
  return total * font.size;
}

std::string Typesetter::elided(std::string_view text, Font font, double room) {
  std::string shown = printable(text);
  if (width(shown, font) <= room) return shown;
  const std::u32string characters = code_points(shown);
  room -= width("…", font);
  std::string head;
  std::string tail;
  for (std::size_t taken = 0, front = 0, back = characters.size(); front < back; ++taken) {
    const bool from_back = taken % 3 == 2;
    const char32_t character = characters[from_back ? --back : front++];
    room -= glyphs_->advance(character, font.bold) * font.size;
    if (room < 0) break;
    if (from_back) {
      tail.insert(0, utf8_of(character));
    } else {
      head += utf8_of(character);
    }
  }
  return head.empty() ? "" : head + "…" + tail;
}

void Typesetter::draw(Image& image, Point start, std::string_view text, Font font, Color color) {
  const auto baseline = static_cast<int>(std::lround(start.y));
  double pen = start.x;
  for (const char32_t character : code_points(printable(text))) {
    for (const Glyphs::Glyph& glyph : glyphs_->spelling(character, font.bold)) {
      if (pen > image.width()) return;
      const double pixel = std::floor(pen);
      const auto& bitmap =
          glyphs_->bitmap(glyph, font.size, static_cast<int>((pen - pixel) * kSubpixelPhases));
      for (int i = 0; const std::uint8_t coverage : bitmap.coverage) {
        image.blend(static_cast<int>(pixel) + bitmap.left + i % bitmap.width,
                    baseline - bitmap.top + i / bitmap.width, color, coverage / 255.0);
        ++i;
      }
      pen += glyph.advance * font.size;
    }
  }
}

}  // namespace rlinsight
