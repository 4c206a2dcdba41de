#include "bubbles.h"

#include <algorithm>
#include <cmath>

#include "rlinsight/base/intervals.h"
#include "steady.h"

namespace rlinsight {
namespace bubbles {
namespace {

double ratio(Nanos part, Nanos whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

template <typename Keeps>
IntervalSet time_of(const PipelineRank& rank, const Keeps& keeps) {
  std::vector<Interval> intervals;
  intervals.reserve(rank.ops.size());
  for (const PipelineOp& op : rank.ops) {
    if (keeps(op)) intervals.push_back({op.start, op.end});
  }
  return IntervalSet(std::move(intervals));
}

Nanos time_in(const PipelineRank& rank, PipelineOpKind kind) {
  return time_of(rank, [kind](const PipelineOp& op) { return op.kind == kind; }).length();
}

bool has_backward(const PipelineRank& rank) {
  return std::ranges::find(rank.ops, PipelineOpKind::Backward, &PipelineOp::kind) != rank.ops.end();
}

Interval steady_state_of(const PipelineRank& rank) {
  if (rank.ops.empty()) return {};
  const auto backward = std::ranges::find(rank.ops, PipelineOpKind::Backward, &PipelineOp::kind);
  const Nanos start = backward == rank.ops.end() ? rank.ops.front().start : backward->start;
  Nanos end = start;
  for (const PipelineOp& op : rank.ops) {
    if (op.kind == PipelineOpKind::Forward) end = std::max(end, op.end);
  }
  return {start, end};
}

void measure_rank(PipelineRank& rank, Nanos iteration_time) {
  const IntervalSet busy = time_of(rank, [](const PipelineOp& /*op*/) { return true; });
  const auto idle_in = [&](Interval phase) { return phase.length() - busy.length_within(phase); };
  rank.forward = time_in(rank, PipelineOpKind::Forward);
  rank.backward = time_in(rank, PipelineOpKind::Backward);
  rank.weight_gradient = time_in(rank, PipelineOpKind::WeightGradient);
  rank.busy = busy.length();
  rank.steady_state = steady_state_of(rank);
  rank.bubble = {idle_in({0, rank.steady_state.start}), idle_in(rank.steady_state),
                 idle_in({rank.steady_state.end, iteration_time})};
  rank.bubble_pct = 100 * ratio(rank.bubble.total(), iteration_time);
}

Nanos mean_part(const std::vector<PipelineRank>& ranks, Nanos Bubble::* part) {
  double sum = 0;
  for (const PipelineRank& rank : ranks) sum += static_cast<double>(rank.bubble.*part);
  return std::llround(sum / static_cast<double>(ranks.size()));
}

void sum_up_ranks(PipelineIteration& iteration) {
  const std::vector<PipelineRank>& ranks = iteration.ranks;
  iteration.mean_bubble = {mean_part(ranks, &Bubble::warm_up), mean_part(ranks, &Bubble::steady),
                           mean_part(ranks, &Bubble::cool_down)};
  iteration.mean_bubble_pct = 100 * ratio(iteration.mean_bubble.total(), iteration.time);
  iteration.peak_memory = std::ranges::max_element(ranks, {}, &PipelineRank::memory)->memory;
}

}  // namespace
}  // namespace bubbles

void measure_run(ScheduleRun& run) {
  for (PipelineIteration& iteration : run.iterations) {
    iteration.time = std::ranges::max_element(iteration.ranks, {}, &PipelineRank::total)->total;
    iteration.forward_only = std::ranges::none_of(iteration.ranks, bubbles::has_backward);
    for (PipelineRank& rank : iteration.ranks) bubbles::measure_rank(rank, iteration.time);
    iteration.busiest_rank = std::ranges::max_element(iteration.ranks, {}, &PipelineRank::busy)->rank;
    bubbles::sum_up_ranks(iteration);
  }
  judge_iterations(run);
}

bool keep_ranks(ScheduleRun& run, const NumberSet& ranks) {
  if (ranks.is_all()) return true;
  std::erase_if(run.missing_ranks, [&](std::uint32_t rank) { return !ranks.contains(rank); });
  for (PipelineIteration& iteration : run.iterations)
    std::erase_if(iteration.ranks, [&](const PipelineRank& rank) { return !ranks.contains(rank.rank); });
  const bool lost_some =
      std::erase_if(run.iterations, [](const PipelineIteration& one) { return one.ranks.empty(); }) > 0;
  if (run.iterations.empty()) return false;
  std::ranges::for_each(run.iterations, bubbles::sum_up_ranks);
  if (lost_some) choose_typical(run);
  return true;
}

void compare_runs(Schedule& schedule) {
  std::vector<ScheduleRun>& runs = schedule.runs;
  const auto compares = [&first = runs.front()](const ScheduleRun& run) {
    return run.origin == first.origin && run.stages == first.stages &&
           run.micro_batches == first.micro_batches;
  };
  const auto time = [](const ScheduleRun& run) { return run.typical_iteration().time; };
  schedule.fastest = 0;
  for (std::uint32_t index = 0; index < runs.size(); ++index) {
    if (compares(runs[index]) && time(runs[index]) < time(runs[schedule.fastest])) schedule.fastest = index;
  }
  const Nanos best = time(runs[schedule.fastest]);
  for (ScheduleRun& run : runs) {
    if (compares(run) && best > 0) run.relative_time = bubbles::ratio(time(run), best);
  }
}

}  // namespace rlinsight
