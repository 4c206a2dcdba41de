#include "proofs.h"

#include <algorithm>
#include <span>

#include "words.h"

namespace rlinsight::log_view {

BarChart::Bar time_bar(std::string label, double seconds, bool is_marked) {
  return {.label = std::move(label),
          .value = or_zero(seconds),
          .text = duration(seconds),
          .is_marked = is_marked};
}

BarChart before_and_after(const std::vector<TimerChange>& changes, const std::string& when) {
  constexpr std::size_t kMostTimers = 3;
  BarChart chart{.title = "Time in a step, before and after the rise " + when};
  for (const auto& [timer, was, is] : std::span(changes).first(std::min(changes.size(), kMostTimers))) {
    chart.bars.push_back(time_bar(timer->name + " before", was));
    chart.bars.push_back(time_bar(timer->name + " after", is, true));
  }
  return chart;
}

void keep_longest(BarChart& chart) {
  constexpr std::size_t kMostBars = 6;
  std::ranges::stable_sort(chart.bars, std::greater(),
                           [](const BarChart::Bar& bar) { return std::pair(bar.is_marked, bar.value); });
  chart.bars.resize(std::min(chart.bars.size(), kMostBars));
  std::ranges::stable_sort(chart.bars, std::greater(), &BarChart::Bar::value);
}

}  // namespace rlinsight::log_view
