#include "path_marks.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rlinsight::picture {
namespace {

constexpr double kFaintestLine = 0.1;

// The first leg, and if that is narrower than a pixel, the next such ones in its column.
std::span<const PlacedLeg> leading_column(std::span<const PlacedLeg> legs) {
  const auto is_apart = [&](const PlacedLeg& leg) {
    return leg.right - leg.left >= 1 || std::floor(leg.left) != std::floor(legs.front().left);
  };
  return {legs.begin(), std::max(std::ranges::find_if(legs, is_apart), legs.begin() + 1)};
}

PlacedLeg stroke_of_column(std::span<const PlacedLeg> column) {
  std::map<double, double> widths;  // by row
  PlacedLeg stroke = column.front();
  for (const PlacedLeg& leg : column) {
    const double width = widths[leg.y] += leg.right - leg.left;
    if (width > widths[stroke.y]) stroke = leg;
  }
  stroke.left = std::floor(stroke.left);
  stroke.right = std::max(std::floor(stroke.right), stroke.left + 1);
  return stroke;
}

void append_stroke(std::vector<PlacedLeg>& strokes, const PlacedLeg& next) {
  PlacedLeg* const last = strokes.empty() ? nullptr : &strokes.back();
  if (last != nullptr && last->y == next.y && last->is_inferred == next.is_inferred &&
      last->left <= next.left && next.left <= last->right) {
    last->right = std::max(last->right, next.right);
  } else {
    strokes.push_back(next);
  }
}

void append_link(std::vector<PathLink>& links, const PathLink& next) {
  if (next.top == next.bottom) return;
  if (links.empty() || links.back().x != next.x) links.push_back(next);
  links.back() = {next.x, std::min(links.back().top, next.top), std::max(links.back().bottom, next.bottom)};
}

// By place, since a path goes back and forth where clocks disagree.
PathMarks joined_by_place(PathMarks all) {
  PathMarks marks{std::move(all.strokes)};
  std::ranges::sort(all.links, {}, &PathLink::x);
  for (const PathLink& link : all.links) append_link(marks.links, link);
  std::ranges::sort(all.bridges, {}, [](const PlacedLeg& line) { return std::pair(line.y, line.left); });
  for (const PlacedLeg& bridge : all.bridges) append_stroke(marks.bridges, bridge);
  return marks;
}

}  // namespace

PathMarks path_marks(std::span<const PlacedLeg> legs) {
  PathMarks marks;
  PlacedLeg last = legs.empty() ? PlacedLeg{} : PlacedLeg{.right = legs.front().left, .y = legs.front().y};
  while (!legs.empty()) {
    const std::span column = leading_column(legs);
    const PlacedLeg stroke = stroke_of_column(column);
    append_stroke(marks.strokes, stroke);
    if (const double end = std::floor(last.right); std::abs(end - stroke.left) > 1)
      marks.bridges.push_back({std::min(end, stroke.left), std::max(end, stroke.left), last.y});
    for (const PlacedLeg& leg : column) {
      append_link(marks.links, {stroke.left, std::min(last.y, leg.y), std::max(last.y, leg.y)});
      last = leg;
    }
    legs = legs.subspan(column.size());
  }
  return joined_by_place(std::move(marks));
}

double link_opacity(std::span<const PathLink> links, std::size_t index) {
  constexpr double kRoomForFullStrength = 40;
  constexpr std::size_t kNeighbours = 2;  // on either side
  if (index < kNeighbours || index + kNeighbours >= links.size()) return 1;
  const double room = std::abs(links[index + kNeighbours].x - links[index - kNeighbours].x);
  return std::clamp(room / kRoomForFullStrength, kFaintestLine, 1.0);
}

double bridge_opacity(std::size_t count) {
  constexpr double kMostStrongBridges = 10;
  return std::clamp(kMostStrongBridges / static_cast<double>(count), kFaintestLine, 1.0);
}

}  // namespace rlinsight::picture
