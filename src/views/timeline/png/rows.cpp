#include "rows.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>

namespace rlinsight::picture {
namespace {

constexpr double kTallestLane = 46;
constexpr double kLabelledLane = 20;
constexpr double kBandPadding = 4;
constexpr double kBandGap = 6;

// Gives each span, in order of start, the first lane that is free.
class LanePacker {
 public:
  std::size_t place(Interval time) {
    for (; !busy_.empty() && busy_.top().first <= time.start; busy_.pop()) free_.push(busy_.top().second);
    if (free_.empty()) free_.push(busy_.size());
    const std::size_t lane = free_.top();
    free_.pop();
    busy_.emplace(time.end, lane);
    return lane;
  }

 private:
  template <typename T>
  using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;
  MinHeap<std::pair<Nanos, std::size_t>> busy_;
  MinHeap<std::size_t> free_;
};

void assign_lanes(const Timeline& timeline, Rows& rows) {
  std::vector<std::size_t> order(timeline.spans.size());
  std::iota(order.begin(), order.end(), 0);
  // Of two spans that start together, the enclosing one goes on top.
  std::ranges::sort(order, {}, [&](std::size_t i) {
    return std::tuple(timeline.spans[i].time.start, -timeline.spans[i].time.end, i);
  });
  std::vector<LanePacker> packers(timeline.workers.size());
  rows.of_worker.resize(timeline.workers.size());
  rows.lane_of_span.resize(timeline.spans.size());
  for (const std::size_t i : order) {
    const Span& span = timeline.spans[i];
    Row& row = rows.of_worker[span.worker];
    rows.lane_of_span[i] = packers[span.worker].place(span.time);
    row.lanes = std::max(row.lanes, rows.lane_of_span[i] + 1);
  }
}

void group_into_bands(const Timeline& timeline, Rows& rows) {
  for (std::size_t i = 0; i < timeline.workers.size(); ++i) {
    const Pool pool = timeline.workers[i].pool;
    if (rows.bands.empty() || rows.bands.back().pool != pool)
      rows.bands.push_back({.pool = pool, .first = i});
    ++rows.bands.back().count;
    rows.bands.back().lanes += rows.of_worker[i].lanes;
  }
}

// A thousand training ranks must not squeeze the driver or a few replicas out of sight.
double band_lane_height(const Band& band, double common_height, double room) {
  return std::max(common_height, std::min(kLabelledLane, room / 5 / static_cast<double>(band.lanes)));
}

double common_lane_height(const std::vector<Band>& bands, double room) {
  double fits = 0;
  double too_tall = kTallestLane;
  for (int round = 0; round < 40; ++round) {
    const double height = (fits + too_tall) / 2;
    double total = 0;
    for (const Band& band : bands)
      total += band_lane_height(band, height, room) * static_cast<double>(band.lanes);
    (total <= room ? fits : too_tall) = height;
  }
  return fits;
}

// Lanes of a fractional number of pixels look uneven. Very thin ones cannot afford the rounding.
double evened(double lane_height, double pixel) {
  return lane_height < 3 * pixel ? lane_height : std::floor(lane_height / pixel) * pixel;
}

}  // namespace

Rows arrange_rows(const Timeline& timeline, double top, double room, double pixel) {
  Rows rows{.bottom = top};
  assign_lanes(timeline, rows);
  group_into_bands(timeline, rows);

  const double heading = rows.bands.size() > 1 ? kBandHeading : kBandPadding;
  room -= (heading + kBandPadding + kBandGap) * static_cast<double>(rows.bands.size());
  const double common_height = common_lane_height(rows.bands, room);
  for (Band& band : rows.bands) {
    const double lane_height = evened(band_lane_height(band, common_height, room), pixel);
    double y = std::round((top + heading) / pixel) * pixel;
    for (std::size_t i = band.first; i < band.first + band.count; ++i) {
      Row& row = rows.of_worker[i];
      row.top = y;
      row.lane_height = lane_height;
      y += row.height();
    }
    band.top = top;
    rows.bottom = band.bottom = y + kBandPadding;
    top = band.bottom + kBandGap;
  }
  return rows;
}

}  // namespace rlinsight::picture
