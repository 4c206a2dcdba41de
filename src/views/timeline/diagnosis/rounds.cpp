#include "rounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rlinsight/base/stage_table.h"

namespace rlinsight {
namespace {

void add_span_to(Turn& turn, const Span& span, const Capture& capture) {
  const DeviceFigures& figures = span.figures;
  turn.worker = span.worker;
  if (turn.spans.empty()) turn.capture = &capture;
  turn.spans.push_back(&span);
  turn.extent.add(span.time);
  add_to(turn.split,
         {span.time.length(), figures.compute, figures.exposed_comm,
          figures.busy - figures.compute - figures.exposed_comm, span.time.length() - figures.busy});
  turn.window += figures.window;
  turn.has_device_data = turn.has_device_data && span.has_device_data;
  turn.whole = turn.whole && !capture.incomplete;
}

using WorkerGroup = std::pair<std::uint32_t, std::string_view>;  // a worker, and its capture's group
using Runs = std::map<WorkerGroup, std::vector<const Span*>>;
using RoundTurns = std::map<WorkerGroup, Turn>;

// By stage. A range nested in another of its stage, or a second recording of the same time, adds nothing.
std::vector<Runs> runs_by_stage(const Timeline& timeline) {
  std::vector<Runs> stages(timeline.stages.size());
  for (const Span& span : timeline.spans) {
    if (!span.stage) continue;
    std::vector<const Span*>& runs =
        stages[*span.stage][{span.worker, timeline.captures[span.capture].origin.group}];
    if (runs.empty() || span.time.end > runs.back()->time.end) runs.push_back(&span);
  }
  return stages;
}

// Rollouts have no step labels, so their steps come from clocks. When every replica has equally many, their
// order matches them without a clock.
bool matched_by_order(const Timeline& timeline, const Runs& runs) {
  const std::size_t count = runs.begin()->second.size();
  return count > 1 && std::ranges::all_of(runs, [&](const auto& entry) {
           return entry.second.size() == count &&
                  !timeline.captures[entry.second.front()->capture].origin.step;
         });
}

// By a number that orders the rounds, and a second one for the rollouts within a step.
std::map<std::pair<std::int64_t, std::int64_t>, RoundTurns> turns_by_round(const Timeline& timeline,
                                                                           const Runs& runs,
                                                                           bool is_rollout) {
  const bool by_order = is_rollout && matched_by_order(timeline, runs);
  std::map<std::pair<std::int64_t, std::int64_t>, RoundTurns> rounds;
  for (const auto& [process, spans] : runs) {
    std::map<std::int64_t, std::int64_t> left_in_step;
    for (const Span* span : spans) ++left_in_step[span->step.value_or(0)];
    std::int64_t ordinal = 0;
    for (const Span* span : spans) {
      const std::int64_t step = span->step.value_or(0);
      // Counted from the step's end, because a spare capture is an earlier one.
      const std::int64_t within_step = is_rollout ? -left_in_step[step]-- : 0;
      const auto key = by_order ? std::pair(ordinal++, std::int64_t{0}) : std::pair(step, within_step);
      add_span_to(rounds[key][process], *span, timeline.captures[span->capture]);
    }
  }
  return rounds;
}

Round round_of(const Timeline& timeline, std::uint32_t stage, RoundTurns& turns) {
  Round round{stage, 0, timeline.stages[stage].name == kRolloutStage};
  std::vector<std::int64_t> steps;
  for (auto& [process, turn] : turns) {
    steps.push_back(turn.spans.front()->step.value_or(0));
    round.longest = std::max(round.longest, turn.split.duration);
    round.turns.push_back(std::move(turn));
  }
  std::ranges::sort(steps);
  round.step = steps[steps.size() / 2];
  const auto is_driver = [&](const Turn& turn) { return timeline.workers[turn.worker].pool == Pool::Driver; };
  if (!std::ranges::all_of(round.turns, is_driver)) std::erase_if(round.turns, is_driver);
  return round;
}

}  // namespace

std::vector<Round> rounds_of(const Timeline& timeline) {
  const std::vector<Runs> stages = runs_by_stage(timeline);
  std::vector<Round> rounds;
  for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
    for (auto& [key, turns] :
         turns_by_round(timeline, stages[stage], timeline.stages[stage].name == kRolloutStage)) {
      rounds.push_back(round_of(timeline, stage, turns));
    }
  }
  std::ranges::stable_sort(rounds, {}, &Round::step);
  return rounds;
}

std::vector<std::vector<const Turn*>> peer_groups(const Timeline& timeline, const Round& round) {
  using Number = std::optional<std::int64_t>;
  std::map<std::tuple<Number, Number, std::string_view, std::size_t, bool>, std::vector<const Turn*>> groups;
  for (const Turn& turn : round.turns) {
    const Worker& worker = timeline.workers[turn.worker];
    if (!turn.whole || !turn.has_device_data || (!worker.rank && !turn.spans.front()->process)) continue;
    // A worker with fewer spans than the others has lost a file, or does another job.
    const CaptureOrigin& origin = turn.capture->origin;
    groups[{worker.replica, origin.pipeline_stage, origin.group, turn.spans.size(), turn.capture->unclosed}]
        .push_back(&turn);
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
