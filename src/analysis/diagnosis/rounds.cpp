#include "rounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rlinsight/base/stage_table.h"

namespace rlinsight {
namespace {

void add_span_to(Turn& turn, const Span& span, const Capture& capture) {
  // A range nested in another of its stage, or a second recording of the same time, adds nothing.
  if (turn.extent.interval().contains(span.time) && !turn.spans.empty()) return;
  const DeviceFigures& figures = span.figures;
  turn.worker = span.worker;
  turn.pipeline_stage = capture.origin.pipeline_stage;
  turn.spans.push_back(&span);
  turn.extent.add(span.time);
  add_to(turn.split,
         {span.time.length(), figures.compute, figures.exposed_comm,
          figures.busy - figures.compute - figures.exposed_comm, span.time.length() - figures.busy});
  turn.window += figures.window;
  turn.has_device_data = turn.has_device_data && span.has_device_data;
  turn.whole = turn.whole && !capture.incomplete;
}

}  // namespace

std::vector<Round> rounds_of(const Timeline& timeline) {
  std::map<std::pair<std::int64_t, std::uint32_t>, std::map<std::uint32_t, Turn>> gathered;
  for (const Span& span : timeline.spans) {
    if (!span.stage) continue;
    add_span_to(gathered[{span.step.value_or(0), *span.stage}][span.worker], span,
                timeline.captures[span.capture]);
  }
  const auto is_driver = [&](const Turn& turn) { return timeline.workers[turn.worker].pool == Pool::Driver; };
  std::vector<Round> rounds;
  for (auto& [key, turns] : gathered) {
    Round round{key.second, key.first, timeline.stages[key.second].name == kRolloutStage};
    for (auto& [worker, turn] : turns) round.turns.push_back(std::move(turn));
    if (!std::ranges::all_of(round.turns, is_driver)) std::erase_if(round.turns, is_driver);
    rounds.push_back(std::move(round));
  }
  return rounds;
}

std::vector<std::vector<const Turn*>> peer_groups(const Timeline& timeline, const Round& round) {
  // A worker with fewer spans than the others has lost a file, or does another job.
  std::map<std::tuple<std::optional<std::int64_t>, std::optional<std::int64_t>, std::size_t>,
           std::vector<const Turn*>>
      groups;
  for (const Turn& turn : round.turns) {
    const Worker& worker = timeline.workers[turn.worker];
    if (turn.whole && turn.has_device_data && worker.rank) {
      groups[{worker.replica, turn.pipeline_stage, turn.spans.size()}].push_back(&turn);
    }
  }
  std::vector<std::vector<const Turn*>> peers;
  for (auto& [key, group] : groups) {
    if (group.size() > 1) peers.push_back(std::move(group));
  }
  return peers;
}

void add_to(TimeSplit& sum, const TimeSplit& more) {
  sum = {sum.duration + more.duration, sum.compute + more.compute, sum.exposed_comm + more.exposed_comm,
         sum.exposed_copy + more.exposed_copy, sum.idle + more.idle};
}

TimeSplit divided(TimeSplit split, std::uint64_t by) {
  const auto count = static_cast<Nanos>(std::max<std::uint64_t>(by, 1));
  TimeSplit mean{split.duration / count, split.compute / count, split.exposed_comm / count,
                 split.exposed_copy / count};
  mean.idle = mean.duration - mean.compute - mean.exposed_comm - mean.exposed_copy;
  return mean;
}

std::string percent_text(Nanos part, Nanos whole) {
  const double percent = whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
  return fmt::format("{:.{}f}%", percent, percent != 0 && std::abs(percent) < 9.95 ? 1 : 0);
}

}  // namespace rlinsight
