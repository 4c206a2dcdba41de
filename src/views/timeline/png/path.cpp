#include "path.h"

#include <algorithm>
#include <cmath>

#include "path_marks.h"

namespace rlinsight::picture {
namespace {

constexpr double kPathThickness = 3.2;
constexpr double kPathRim = 0.8;

// Clear of a bar's label, which stands at its top or bottom, or in the middle of a low one.
double path_height_in(const Row& row) {
  constexpr double kLeastLabelled = 13;
  constexpr double kRoomBetweenLabels = 44;
  const bool is_crowded = row.lane_height >= kLeastLabelled && row.lane_height < kRoomBetweenLabels;
  return row.top + (is_crowded ? kPathThickness + kPathRim : row.lane_height / 2);
}

// In columns across, and in the layout's units down.
std::vector<PlacedLeg> placed_legs(const StepPath& path, const TimeScale& scale, const Rows& rows,
                                   double column) {
  std::vector<PlacedLeg> placed;
  placed.reserve(path.legs.size());
  for (const PathLeg& leg : path.legs) {
    placed.push_back({scale.x(leg.time.start) / column, scale.x(leg.time.end) / column,
                      path_height_in(rows.of_worker[leg.worker]), leg.is_inferred});
  }
  return placed;
}

}  // namespace

void add_path_stroke(Scene& scene, double left, double right, double y, bool is_inferred) {
  constexpr double kDash = 4;
  constexpr double kDashPeriod = 7;
  const double half = kPathThickness / 2;
  scene.path_rims.push_back({{left, y - half - kPathRim, right, y + half + kPathRim}, kWhite});
  const int dashes = is_inferred ? static_cast<int>(std::ceil((right - left) / kDashPeriod)) : 1;
  for (int i = 0; i < dashes; ++i) {
    const double from = left + i * kDashPeriod;
    scene.path.push_back({{from, y - half, is_inferred ? std::min(from + kDash, right) : right, y + half}});
  }
}

void add_critical_paths(Scene& scene, const Replay& replay, const TimeScale& scale, const Rows& rows,
                        double pixel) {
  // A line of one pixel would vanish where a large picture is shown shrunk.
  const double column = std::max(std::round(1 / pixel), 1.0) * pixel;
  std::vector<PathLink> links;
  for (const StepPath& path : replay.paths) {
    const PathMarks marks = path_marks(placed_legs(path, scale, rows, column));
    links.insert(links.end(), marks.links.begin(), marks.links.end());
    for (const PlacedLeg& stroke : marks.strokes)
      add_path_stroke(scene, stroke.left * column, stroke.right * column, stroke.y, stroke.is_inferred);
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Rect rect{links[i].x * column, links[i].top, (links[i].x + 1) * column, links[i].bottom};
    const double opacity = link_opacity(links, i);
    scene.path.push_back({rect, opacity});
    if (opacity == 1)
      scene.path_rims.push_back(
          {{rect.left - kPathRim, rect.top, rect.right + kPathRim, rect.bottom}, kWhite});
  }
}

}  // namespace rlinsight::picture
