#include "style.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace rlinsight::schedule_style {

Color op_color(PipelineOpKind kind, std::uint32_t chunk, std::uint32_t chunks) {
  constexpr std::array<std::uint32_t, kOpKinds.size()> kBlueGreenOrange{0, 1, 3};
  const Color hue = stage_color(kBlueGreenOrange.at(static_cast<std::size_t>(kind)));
  if (chunks < 2) return hue;
  return mixed(mixed(hue, kWhite, 0.45), mixed(hue, kInk, 0.2), static_cast<double>(chunk) / (chunks - 1));
}

bool has_kind(const ScheduleRun& run, PipelineOpKind kind) {
  for (const PipelineIteration& iteration : run.iterations) {
    for (const PipelineRank& rank : iteration.ranks) {
      if (std::ranges::find(rank.ops, kind, &PipelineOp::kind) != rank.ops.end()) return true;
    }
  }
  return false;
}

bool evenly_busy(const PipelineIteration& iteration) {
  return std::ranges::all_of(
      iteration.ranks, [&](const PipelineRank& rank) { return rank.busy == iteration.ranks.front().busy; });
}

Nanos extent_of(const PipelineIteration& iteration) {
  Nanos last = std::max<Nanos>(iteration.time, 1);
  for (const PipelineRank& rank : iteration.ranks) {
    for (const PipelineOp& op : rank.ops) last = std::max(last, op.end);
  }
  return last;
}

std::string iteration_time_text(Nanos time) {
  if (time < kMillisecond || time >= 999 * kSecond) return human_duration(time);
  const Nanos unit = time < kSecond ? kMillisecond : kSecond;
  return fmt::format("{:.4g} {}", static_cast<double>(time) / static_cast<double>(unit),
                     unit == kSecond ? "s" : "ms");
}

std::string memory_text(std::optional<double> memory, MemoryUnit unit) {
  if (!memory) return "-";
  if (unit == MemoryUnit::Gibibytes) return fmt::format("{:.1f} GiB", *memory);
  return fmt::format("{:.5g}{}", *memory, unit == MemoryUnit::MicroBatches ? " held" : "");
}

std::string ties_text(const WhatIfCandidate& candidate, const WhatIf& what_if) {
  const WhatIfCandidate& fastest = what_if.candidates.front();
  const bool with_fastest = candidate.ties_with_fastest && &candidate != &fastest && !fastest.measured;
  const bool with_measured = candidate.ties_with_measured && !candidate.measured;
  if (with_fastest) return with_measured ? "both" : "fastest";
  return with_measured ? "as run" : "-";
}

std::string certainty_text(const WhatIf& what_if) {
  return fmt::format(
      "Times within {:.0f}% tie. A schedule is checked if its simulation has been compared with a measured "
      "run.",
      what_if.tie_pct);
}

std::vector<std::size_t> axis_of_each(const std::vector<ScheduleRun>& runs) {
  constexpr Nanos kWidestRatio = 3;
  std::set<Nanos, std::greater<>> lengths;
  for (const ScheduleRun& run : runs) lengths.insert(run.typical_iteration().time);
  std::set<Nanos> ends;  // the longest run of each axis
  for (const Nanos length : lengths) {
    if (ends.empty() || length < *ends.begin() / kWidestRatio) ends.insert(length);
  }
  std::map<Nanos, std::size_t> numbers;
  std::vector<std::size_t> axes;
  axes.reserve(runs.size());
  for (const ScheduleRun& run : runs) {
    const Nanos end = *ends.lower_bound(run.typical_iteration().time);
    axes.push_back(numbers.try_emplace(end, numbers.size()).first->second);
  }
  return axes;
}

}  // namespace rlinsight::schedule_style
