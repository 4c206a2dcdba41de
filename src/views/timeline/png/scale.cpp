#include "scale.h"

#include <algorithm>
#include <utility>

#include "../outputs/chart_style.h"

namespace rlinsight::picture {
namespace {

constexpr double kCutWidth = 18;
constexpr double kWidthPerCut = 70;

// The longest of the long gaps, in order of time.
std::vector<Interval> stretches_to_cut(const Timeline& timeline, std::size_t most) {
  std::vector<Interval> gaps = long_gaps(timeline);
  std::ranges::sort(gaps, {}, [](Interval gap) { return std::pair(-gap.length(), gap.start); });
  gaps.resize(std::min(gaps.size(), most));
  std::ranges::sort(gaps);
  return gaps;
}

}  // namespace

TimeScale::TimeScale(const Timeline& timeline, double left, double right) : shown_(timeline.time.length()) {
  std::vector<Interval> cuts =
      stretches_to_cut(timeline, static_cast<std::size_t>((right - left) / kWidthPerCut));
  for (const Interval& cut : cuts) shown_ -= cut.length();
  const double room = right - left - kCutWidth * static_cast<double>(cuts.size());
  units_per_nano_ = room / static_cast<double>(std::max<Nanos>(shown_, 1));

  cuts.push_back({timeline.time.end, timeline.time.end});
  Nanos start = timeline.time.start;
  for (const Interval& cut : cuts) {
    const double width = static_cast<double>(cut.start - start) * units_per_nano_;
    pieces_.push_back({{start, cut.start}, left, left + width});
    left += width + kCutWidth;
    start = cut.end;
  }
}

double TimeScale::x(Nanos time) const {
  const Piece& piece = *std::find_if(pieces_.begin(), pieces_.end() - 1,
                                     [time](const Piece& each) { return time <= each.time.end; });
  const Nanos offset = std::clamp(time, piece.time.start, piece.time.end) - piece.time.start;
  return piece.left + static_cast<double>(offset) * units_per_nano_;
}

}  // namespace rlinsight::picture
