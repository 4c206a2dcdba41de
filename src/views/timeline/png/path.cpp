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

void add_thin_path_line(Scene& scene, Rect line, double opacity) {
  scene.path.push_back({line, opacity});
  const Rect rim{line.left - kPathRim, line.top - kPathRim, line.right + kPathRim, line.bottom + kPathRim};
  scene.path_rims.push_back({rim, opacity * opacity});
}

}  // namespace

void add_path_stroke(Scene& scene, double left, double right, double y, bool is_inferred) {
  constexpr double kDash = 4;
  constexpr double kDashPeriod = 7;
  const double half = kPathThickness / 2;
  scene.path_rims.push_back({{left, y - half - kPathRim, right, y + half + kPathRim}});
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
    for (const auto& [left, right, y, is_inferred] : marks.bridges)
      add_thin_path_line(scene, {left * column, y - column / 2, right * column, y + column / 2}, 1);
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto [x, top, bottom] = links[i];
    add_thin_path_line(scene, {x * column, top, (x + 1) * column, bottom}, link_opacity(links, i));
  }
}

}  // namespace rlinsight::picture
