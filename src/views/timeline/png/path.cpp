#include "path.h"

#include <algorithm>
#include <cmath>

#include "path_marks.h"

namespace rlinsight::picture {
namespace {

constexpr double kPathThickness = 2.4;
constexpr double kPathRim = 0.9;

// Clear of a bar's label, which stands at its top or bottom, or in the middle of a low one.
double path_height_in(const Row& row) {
  constexpr double kLeastLabelled = 13;
  constexpr double kRoomBetweenLabels = 44;
  const bool is_crowded = row.lane_height >= kLeastLabelled && row.lane_height < kRoomBetweenLabels;
  return row.top + (is_crowded ? kPathThickness : row.lane_height / 2);
}

// In pixels across, and in the layout's units down.
std::vector<PlacedLeg> placed_legs(const StepPath& path, const TimeScale& scale, const Rows& rows,
                                   double pixel) {
  std::vector<PlacedLeg> placed;
  placed.reserve(path.legs.size());
  for (const PathLeg& leg : path.legs) {
    placed.push_back({scale.x(leg.time.start) / pixel, scale.x(leg.time.end) / pixel,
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
  std::vector<PathLink> links;
  for (const StepPath& path : replay.paths) {
    const PathMarks marks = path_marks(placed_legs(path, scale, rows, pixel));
    links.insert(links.end(), marks.links.begin(), marks.links.end());
    for (const PlacedLeg& stroke : marks.strokes)
      add_path_stroke(scene, stroke.left * pixel, stroke.right * pixel, stroke.y, stroke.is_inferred);
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    const PathLink& link = links[i];
    scene.path.push_back(
        {{link.x * pixel, link.top, (link.x + 1) * pixel, link.bottom}, link_opacity(links, i)});
  }
}

}  // namespace rlinsight::picture
