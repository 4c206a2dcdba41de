#include "path.h"

#include <algorithm>
#include <cmath>

#include "path_marks.h"

namespace rlinsight::picture {
namespace {

constexpr double kPathThickness = 3.2;
constexpr double kPathRim = 0.8;

// Finds the height at which a leg is drawn.
class LegHeights {
 public:
  LegHeights(const Timeline& timeline, const Rows& rows)
      : timeline_(timeline), rows_(rows), spans_(timeline.workers.size()) {
    for (std::size_t i = 0; i < timeline.spans.size(); ++i) spans_[timeline.spans[i].worker].push_back(i);
  }

  // Clear of the label, which stands at the top or bottom of a tall bar with activity, and else in the
  // middle.
  [[nodiscard]] double of(const PathLeg& leg) const {
    constexpr double kLeastLabelled = 13;
    constexpr double kRoomBetweenLabels = 44;
    const Row& row = rows_.of_worker[leg.worker];
    const std::vector<std::size_t>& spans = spans_[leg.worker];
    const bool has_activity = !spans.empty() && !timeline_.spans[spans.front()].activity.empty();
    const bool is_middle_free =
        row.lane_height < kLeastLabelled || (has_activity && row.lane_height >= kRoomBetweenLabels);
    const double top = row.top + row.lane_height * static_cast<double>(row.lanes > 1 ? lane_of(leg) : 0);
    return top +
           (is_middle_free ? row.lane_height / 2 : std::max(kPathThickness + kPathRim, row.lane_height / 6));
  }

 private:
  // That of the latest span of its stage that starts before it ends.
  [[nodiscard]] std::size_t lane_of(const PathLeg& leg) const {
    if (!leg.stage) return 0;
    const std::vector<std::size_t>& spans = spans_[leg.worker];
    const auto start_of = [&](std::size_t span) { return timeline_.spans[span].time.start; };
    for (auto span = std::ranges::lower_bound(spans, leg.time.end, {}, start_of); span != spans.begin();) {
      if (timeline_.spans[*--span].stage == leg.stage) return rows_.lane_of_span[*span];
    }
    return 0;
  }

  const Timeline& timeline_;
  const Rows& rows_;
  std::vector<std::vector<std::size_t>> spans_;  // by worker, then start
};

// In columns across, and in the layout's units down.
std::vector<PlacedLeg> placed_legs(const StepPath& path, const TimeScale& scale, const LegHeights& heights,
                                   double column) {
  std::vector<PlacedLeg> placed;
  placed.reserve(path.legs.size());
  for (const PathLeg& leg : path.legs) {
    placed.push_back(
        {scale.x(leg.time.start) / column, scale.x(leg.time.end) / column, heights.of(leg), leg.is_inferred});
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

void add_critical_paths(Scene& scene, const Timeline& timeline, const Replay& replay, const TimeScale& scale,
                        const Rows& rows, double pixel) {
  // A line of one pixel would vanish where a large picture is shown shrunk.
  const double column = std::max(std::round(1 / pixel), 1.0) * pixel;
  const LegHeights heights(timeline, rows);
  std::vector<PathLink> links;
  for (const StepPath& path : replay.paths) {
    const PathMarks marks = path_marks(placed_legs(path, scale, heights, column));
    links.insert(links.end(), marks.links.begin(), marks.links.end());
    for (const PlacedLeg& stroke : marks.strokes)
      add_path_stroke(scene, stroke.left * column, stroke.right * column, stroke.y, stroke.is_inferred);
    for (const auto& [left, right, y, is_inferred] : marks.bridges)
      add_thin_path_line(scene, {left * column, y - column / 2, right * column, y + column / 2},
                         bridge_opacity(marks.bridges.size()));
  }
  std::ranges::stable_sort(links, {}, &PathLink::x);
  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto [x, top, bottom] = links[i];
    add_thin_path_line(scene, {x * column, top, (x + 1) * column, bottom}, link_opacity(links, i));
  }
}

}  // namespace rlinsight::picture
