#include "bars.h"

#include <algorithm>

namespace rlinsight::log_view {
namespace {

constexpr double kGiantBar = 2.5;  // times the usual

Bar bar_of_steps(const Run& run, std::size_t first, std::size_t count) {
  const auto timers = std::ranges::count_if(run.timers, is_in_bar, &Timer::use);
  Bar bar{first, count, std::vector<double>(static_cast<std::size_t>(timers))};
  for (std::size_t index = first; index < first + count; ++index) {
    double height = 0;
    for (std::size_t timer = 0; timer < bar.parts.size(); ++timer) {
      const double seconds = std::fmax(run.timers[timer].seconds[index], 0);
      bar.parts[timer] += seconds / static_cast<double>(count);
      height += seconds;
      if (is_work(run.timers[timer].use)) bar.work += seconds / static_cast<double>(count);
    }
    bar.mean += height / static_cast<double>(count);
    bar.most = std::max(bar.most, height);
  }
  return bar;
}

// Of the figures above 0.
double percentile_of_bars(const std::vector<Bar>& bars, double Bar::* figure, std::size_t percentile) {
  std::vector<double> values;
  for (const Bar& bar : bars) {
    if (bar.*figure > 0) values.push_back(bar.*figure);
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[(values.size() - 1) * percentile / 100];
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
  const double limit = kGiantBar * std::max(percentile_of_bars(bars, &Bar::work, 90),
                                            percentile_of_bars(bars, &Bar::most, 50));
  double top = 0;
  bool clips = false;
  for (const Bar& bar : bars) {
    if (bar.mean <= limit) top = std::max(top, bar.most <= limit ? bar.most : bar.mean);
    clips = clips || bar.most > limit;
  }
  if (top == 0) return 1;
  // A clipped bar must stand clear of all others.
  return top * (clips ? 1.25 : 1.05);
}

}  // namespace rlinsight::log_view
