#include "rlinsight/draw/canvas.h"

#include "coverage.h"

namespace rlinsight {
namespace {

Rect bounds_of(const Image& image) {
  return {0, 0, static_cast<double>(image.width()), static_cast<double>(image.height())};
}

double distance_to_segment(Point point, Point from, Point to) {
  const Point along{to.x - from.x, to.y - from.y};
  const double squared_length = along.x * along.x + along.y * along.y;
  const double projection = (point.x - from.x) * along.x + (point.y - from.y) * along.y;
  const double share = squared_length > 0 ? std::clamp(projection / squared_length, 0.0, 1.0) : 0;
  return std::hypot(point.x - from.x - share * along.x, point.y - from.y - share * along.y);
}

// How much of a pixel a stroke covers whose middle is `distance` pixels away.
double stroke_coverage(double distance, double thickness) {
  return std::clamp(thickness / 2 + 0.5 - distance, 0.0, std::min(thickness, 1.0));
}

// Most fills are snapped and need no blending. False, with nothing drawn, for any other.
bool fill_whole_pixels(Image& image, Rect rect, Color color) {
  const auto is_whole = [](double edge) { return std::abs(edge - std::rint(edge)) < 1e-7; };
  if (!is_whole(rect.left) || !is_whole(rect.top) || !is_whole(rect.right) || !is_whole(rect.bottom))
    return false;
  const auto clipped = [](double edge, int size) {
    return static_cast<int>(std::clamp<double>(std::rint(edge), 0, size));
  };
  const int left = clipped(rect.left, image.width());
  const int count = clipped(rect.right, image.width()) - left;
  const int bottom = clipped(rect.bottom, image.height());
  for (int y = clipped(rect.top, image.height()); count > 0 && y < bottom; ++y) {
    std::fill_n(&image.at(left, y), count, color);
  }
  return true;
}

}  // namespace

void Canvas::fill(Rect rect, Color color, double opacity) {
  if (opacity >= 1 && fill_whole_pixels(image_, rect.scaled(scale_), color)) return;
  for_each_covered_pixel(rect.scaled(scale_), bounds_of(image_),
                         [&](int x, int y, double share) { image_.blend(x, y, color, share * opacity); });
}

Rect Canvas::snapped(Rect rect) const {
  const Rect pixels = rect.scaled(scale_);
  const double left = std::round(pixels.left);
  const double top = std::round(pixels.top);
  return Rect{left, top, std::max(std::round(pixels.right), left + 1),
              std::max(std::round(pixels.bottom), top + 1)}
      .scaled(1 / scale_);
}

void Canvas::outline(Rect rect, double thickness, Color color) {
  const auto [left, top, right, bottom] = snapped(rect);
  const double edge = snapped({0, 0, thickness, thickness}).width();
  fill({left, top, right, top + edge}, color);
  fill({left, bottom - edge, right, bottom}, color);
  fill({left, top, left + edge, bottom}, color);
  fill({right - edge, top, right, bottom}, color);
}

void Canvas::hatch(Rect rect, double spacing, Color color, double opacity) {
  const int period = std::max(static_cast<int>(std::lround(spacing * scale_)), 4);
  for_each_covered_pixel(rect.scaled(scale_), bounds_of(image_), [&](int x, int y, double share) {
    const double distance = std::abs((x + y) % period - period / 2.0);
    image_.blend(x, y, color, share * opacity * stroke_coverage(distance, period / 3.0));
  });
}

void Canvas::line(Point from, Point to, double thickness, Color color) {
  from = {from.x * scale_, from.y * scale_};
  to = {to.x * scale_, to.y * scale_};
  thickness *= scale_;
  const double reach = thickness / 2 + 1;
  const Rect around{std::min(from.x, to.x) - reach, std::min(from.y, to.y) - reach,
                    std::max(from.x, to.x) + reach, std::max(from.y, to.y) + reach};
  for_each_covered_pixel(around, bounds_of(image_), [&](int x, int y, double /*share*/) {
    image_.blend(x, y, color, stroke_coverage(distance_to_segment({x + 0.5, y + 0.5}, from, to), thickness));
  });
}

void Canvas::text(Point anchor, std::string_view text, const TextStyle& style) {
  constexpr double kMiddleAboveBaseline = 0.34;
  if (style.align != Align::Left) {
    anchor.x -= typesetter_.width(text, style.font) / (style.align == Align::Center ? 2 : 1);
  }
  const Point start{anchor.x * scale_, (anchor.y + style.font.size * kMiddleAboveBaseline) * scale_};
  typesetter_.draw(image_, start, text, {style.font.size * scale_, style.font.bold}, style.color);
}

}  // namespace rlinsight
