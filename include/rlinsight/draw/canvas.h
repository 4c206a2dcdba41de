#pragma once

#include <cstdint>
#include <string_view>

#include "rlinsight/draw/geometry.h"
#include "rlinsight/draw/image.h"
#include "rlinsight/draw/typesetter.h"

namespace rlinsight {

enum class Align : std::uint8_t { Left, Center, Right };

struct TextStyle {
  Font font;
  Color color = kInk;
  Align align = Align::Left;
};

// Draws on an image in the units of a layout, each `scale` pixels long. Everything is clipped to the image.
class Canvas {
 public:
  Canvas(Image& image, Typesetter& typesetter, double scale)
      : image_(image), typesetter_(typesetter), scale_(scale) {}

  // A pixel takes the colour in proportion to how much of it the rectangle covers.
  void fill(Rect rect, Color color, double opacity = 1);

  // The nearest rectangle of whole pixels, at least one each way: sharp, and never too small to see.
  [[nodiscard]] Rect snapped(Rect rect) const;

  // A sharp border inside the rectangle.
  void outline(Rect rect, double thickness, Color color);

  // Diagonal stripes that line up across rectangles.
  void hatch(Rect rect, double spacing, Color color, double opacity);

  // Anti-aliased, with round ends.
  void line(Point from, Point to, double thickness, Color color);

  // `anchor.y` is the middle of the line of text.
  void text(Point anchor, std::string_view text, const TextStyle& style);

 private:
  Image& image_;
  Typesetter& typesetter_;
  double scale_;
};

}  // namespace rlinsight
