#pragma once

#include <span>
#include <vector>

// Folds a path to what a line of pixels can show, as ../web/path_marks.ts does. Lengths are pixels.
namespace rlinsight::picture {

struct PlacedLeg {
  double left = 0;
  double right = 0;
  double y = 0;
  bool is_inferred = false;
};

// A column in which the path changes rows.
struct PathLink {
  double x = 0;
  double top = 0;
  double bottom = 0;
};

struct PathMarks {
  std::vector<PlacedLeg> strokes;  // at least a pixel wide
  std::vector<PathLink> links;
  // Along a row, from the end of a leg to the next link, where clocks that disagree set them apart.
  std::vector<PlacedLeg> bridges;
};

// Of the legs within one column, the row with most of their time gets the stroke, and the link reaches all.
PathMarks path_marks(std::span<const PlacedLeg> legs);

// Links that stand close together fade to a wash, or they would bury the bars.
double link_opacity(std::span<const PathLink> links, std::size_t index);
// So do many bridges in one step.
double bridge_opacity(std::size_t count);

}  // namespace rlinsight::picture
