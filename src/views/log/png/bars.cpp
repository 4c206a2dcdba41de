#include "bars.h"

#include <algorithm>

namespace rlinsight::log_view {
namespace {

constexpr double kGiantBar = 2.5;  // times the 90th percentile

Bar bar_of_steps(const Run& run, std::size_t first, std::size_t count) {
  const auto timers = std::ranges::count_if(run.timers, is_in_bar, &Timer::use);
  Bar bar{first, count, std::vector<double>(static_cast<std::size_t>(timers))};
  for (std::size_t index = first; index < first + count; ++index) {
    double height = 0;
    for (std::size_t timer = 0; timer < bar.parts.size(); ++timer) {
      const double seconds = std::fmax(run.timers[timer].seconds[index], 0);
      bar.parts[timer] += seconds / static_cast<double>(count);
      height += seconds;
    }
    bar.mean += height / static_cast<double>(count);
    bar.most = std::max(bar.most, height);
  }
  return bar;
}

}  // namespace

std::vector<Bar> bars_of(const Run& run, std::size_t room) {
  const std::size_t steps = run.steps.size();
  const std::size_t each = (steps + room - 1) / room;
  std::vector<Bar> bars;
  for (std::size_t first = 0; first < steps; first += each)
    bars.push_back(bar_of_steps(run, first, std::min(each, steps - first)));
  return bars;
}

double ceiling_of(const std::vector<Bar>& bars) {
  std::vector<double> means;
  for (const Bar& bar : bars) {
    if (bar.mean > 0) means.push_back(bar.mean);
  }
  if (means.empty()) return 1;
  std::ranges::sort(means);
  const double limit = kGiantBar * means[(means.size() - 1) * 9 / 10];
  double top = 0;
  bool clips = false;
  for (const Bar& bar : bars) {
    if (bar.mean <= limit) top = std::max(top, bar.most <= limit ? bar.most : bar.mean);
    clips = clips || bar.most > limit;
  }
  // A clipped bar must stand clear of all others.
  return top * (clips ? 1.25 : 1.05);
}

}  // namespace rlinsight::log_view
