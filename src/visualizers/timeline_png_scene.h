#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rlinsight/draw/canvas.h"
#include "rlinsight/model/report.h"

// The timeline picture as a list of things to paint, in the units of its layout.
namespace rlinsight::picture {

struct Box {
  Rect rect;
  Color color;
};

struct Bar {
  Rect rect;
  Color color;
  std::span<const ActivityShare> activity;  // empty: a plain bar
  bool hatched = false;                     // a plain bar beside others that do show their activity
};

struct Label {
  Point anchor;
  std::string text;
  TextStyle style;
  std::optional<Color> halo;  // keeps it readable on a busy background
};

// Painted in the order of the members.
struct Scene {
  double height = 0;
  std::vector<Box> boxes;
  std::vector<Bar> bars;
  std::vector<Box> plates;  // over the bars: behind a label, or framing a culprit's row
  std::vector<Label> labels;
};

struct Page {
  double width = 0;
  double pixel = 1;  // the length of one pixel
};

Scene lay_out(const Report& report, Page page, Typesetter& typesetter);

}  // namespace rlinsight::picture
