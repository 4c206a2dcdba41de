#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "../timeline_result.h"
#include "rlinsight/draw/canvas.h"
#include "rlinsight/report/picture.h"
#include "rlinsight/report/report.h"

// The timeline picture as a list of things to paint, in the units of its layout.
namespace rlinsight::picture {

struct Bar {
  Rect rect;
  Color color;
  std::span<const ActivityShare> activity;  // empty: a plain bar
  bool hatched = false;                     // a plain bar beside others that do show their activity
};

// A piece of the critical path, or of the white rim around it.
struct PathInk {
  Rect rect;
  double opacity = 1;
};

// Painted in the order of the members.
struct Scene {
  double height = 0;
  std::vector<Box> boxes;
  std::vector<Bar> bars;
  std::vector<Bar> covers;  // parts of bars whose activity is unknown
  std::vector<PathInk> path_rims;
  std::vector<PathInk> path;
  std::vector<Box> plates;  // over the bars: behind a label, or framing a culprit's row
  std::vector<Label> labels;
};

struct Page {
  double width = 0;
  double pixel = 1;  // the length of one pixel
};

Scene lay_out(const TimelineResult& result, const Report& report, Page page, Typesetter& typesetter);

}  // namespace rlinsight::picture
