#include "proofs.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// `bars` are by length.
void add_longest_and_median(std::span<const BarChart::Bar> bars, std::string_view words,
                            std::vector<BarChart::Bar>& shown) {
  const std::size_t named = bars.size() <= kMostBars / 2 ? bars.size() : kMostBars / 2 - 1;
  std::ranges::copy(bars.first(named), std::back_inserter(shown));
  if (const auto rest = bars.subspan(named); !rest.empty())
    shown.emplace_back(rest[rest.size() / 2]).label = "median of " + counted(rest.size(), words);
}

// " in actor_update, step 4", as far as the run has stages and steps.
std::string where_and_when(const Timeline& timeline, const StageRun& stage_run) {
  const std::string step = fmt::format("step {}", stage_run.step);
  if (!timeline.is_plain()) return fmt::format(" in {}, {}", stage_words(timeline, stage_run.stage), step);
  const bool has_steps = timeline.stages.front().source != SpanSource::Capture || timeline.steps.size() > 1;
  return has_steps ? " in " + step : "";
}

}  // namespace

BarChart::Bar time_bar(std::string label, Nanos time, bool is_marked, Nanos rest) {
  return {std::move(label), static_cast<double>(time), static_cast<double>(rest), human_duration(time),
          is_marked};
}

std::vector<BarChart::Bar> telling_bars(std::vector<BarChart::Bar> bars, std::string_view noun) {
  if (bars.size() <= kMostBars) return bars;
  std::ranges::stable_sort(bars, std::greater(),
                           [](const BarChart::Bar& bar) { return std::pair(bar.is_marked, bar.value); });
  const auto others = std::ranges::find(bars, false, &BarChart::Bar::is_marked);
  std::vector<BarChart::Bar> shown;
  add_longest_and_median({bars.begin(), others}, fmt::format("more slow {}", noun), shown);
  add_longest_and_median({others, bars.end()}, fmt::format("other {}", noun), shown);
  return shown;
}

std::vector<BarChart::Bar> largest_bars(std::vector<BarChart::Bar> bars) {
  std::ranges::stable_sort(bars, std::greater(), &BarChart::Bar::value);
  const double least = bars.empty() ? 0 : bars.front().value / 100;
  std::erase_if(bars, [&](const BarChart::Bar& bar) { return bar.value <= least; });
  bars.resize(std::min(bars.size(), kMostBars));
  return bars;
}

BarChart of_mean_step(BarChart chart, std::uint64_t steps) {
  if (steps < 2) return chart;
  chart.title += ", per step";
  const auto mean = [&](double time) { return static_cast<Nanos>(time / static_cast<double>(steps)); };
  for (BarChart::Bar& bar : chart.bars)
    bar = time_bar(bar.label, mean(bar.value), bar.is_marked, mean(bar.rest));
  return chart;
}

std::string mean_device_title(const Timeline& timeline, std::uint32_t stage, std::size_t workers) {
  return fmt::format("The time of the {}device{}", workers > 1 ? "mean rank's " : "",
                     timeline.is_plain() ? "" : " in " + stage_words(timeline, stage));
}

BarChart peer_bars(const Timeline& timeline, const PeerRun& peers, Measure measure,
                   const std::set<std::uint32_t>& marked, std::string_view who) {
  const bool is_work = measure == Measure::Work;
  BarChart chart{fmt::format("{} of {}{}", is_work ? "Device work" : "Time lost on the host", who,
                             where_and_when(timeline, *peers.stage_run))};
  for (const PeerSample& sample : peers.samples) {
    const WorkerRun& run = *sample.run;
    const Nanos in_calls = is_work ? run.split.exposed_comm : 0;
    chart.bars.push_back(
        time_bar(timeline.workers[run.worker].label, sample.value, marked.contains(run.worker), in_calls));
    if (in_calls == 0) continue;
    chart.value_name = "compute and copies";
    chart.rest_name = "in collectives, waiting or transferring";
  }
  return chart;
}

}  // namespace rlinsight
