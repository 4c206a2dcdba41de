#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "rlinsight/draw/geometry.h"
#include "rlinsight/draw/image.h"

namespace rlinsight {

struct Font {
  double size = 12;
  bool bold = false;
};

// Sets one line of text in the embedded fonts. Any bytes are safe: control characters, and characters that
// no font has, appear as escapes. Widths are proportional to the size, so a layout holds at every scale.
// It caches glyphs, so each thread needs its own.
class Typesetter {
 public:
  Typesetter();
  ~Typesetter();
  Typesetter(const Typesetter&) = delete;
  Typesetter& operator=(const Typesetter&) = delete;

  [[nodiscard]] double width(std::string_view text, Font font);

  // The text if it fits, else its two ends around "…", since names often differ only at the end.
  // Empty when not even one character fits.
  [[nodiscard]] std::string elided(std::string_view text, Font font, double room);

  // `start` is the left end of the baseline; it and the font's size are in pixels.
  void draw(Image& image, Point start, std::string_view text, Font font, Color color);

 private:
  class Glyphs;
  std::unique_ptr<Glyphs> glyphs_;
};

}  // namespace rlinsight
