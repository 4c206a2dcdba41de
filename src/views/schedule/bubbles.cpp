#include "bubbles.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace bubbles {
namespace {

// Steady iterations of a job differ by about 1%.
constexpr double kSlowRatio = 1.05;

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
  iteration.busiest_rank = std::ranges::max_element(ranks, {}, &PipelineRank::busy)->rank;
}

// The indices of the iterations that train, or of all if none does.
std::vector<std::uint32_t> comparable_iterations(const ScheduleRun& run) {
  const bool all_evaluate = std::ranges::all_of(run.iterations, &PipelineIteration::forward_only);
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; index < run.iterations.size(); ++index) {
    if (all_evaluate || !run.iterations[index].forward_only) indices.push_back(index);
  }
  return indices;
}

void find_busiest_rank(ScheduleRun& run, const std::vector<std::uint32_t>& indices) {
  std::map<std::uint32_t, std::vector<Nanos>> busy_by_rank;
  for (const std::uint32_t index : indices) {
    for (const PipelineRank& rank : run.iterations[index].ranks) busy_by_rank[rank.rank].push_back(rank.busy);
  }
  std::vector<Nanos> medians;
  Nanos most = -1;
  for (auto& [rank, times] : busy_by_rank) {
    medians.push_back(median(std::move(times)));
    if (medians.back() <= most) continue;
    most = medians.back();
    run.busiest_rank = rank;
  }
  const Nanos usual = median(std::move(medians));
  run.busiest_excess_pct = 100 * ratio(most - usual, usual);
}

void sum_up_run(ScheduleRun& run) {
  std::ranges::for_each(run.iterations, sum_up_ranks);
  std::vector<std::uint32_t> indices = comparable_iterations(run);
  std::ranges::stable_sort(indices, {}, [&](std::uint32_t index) { return run.iterations[index].time; });
  run.typical = indices[(indices.size() - 1) / 2];
  for (const std::uint32_t index : indices)
    run.iterations[index].slow = ratio(run.iterations[index].time, run.typical_iteration().time) > kSlowRatio;
  find_busiest_rank(run, indices);
}

}  // namespace
}  // namespace bubbles

void measure_run(ScheduleRun& run) {
  for (PipelineIteration& iteration : run.iterations) {
    iteration.time = std::ranges::max_element(iteration.ranks, {}, &PipelineRank::total)->total;
    iteration.forward_only = std::ranges::none_of(iteration.ranks, bubbles::has_backward);
    for (PipelineRank& rank : iteration.ranks) bubbles::measure_rank(rank, iteration.time);
  }
  bubbles::sum_up_run(run);
}

bool keep_ranks(ScheduleRun& run, const NumberSet& ranks) {
  if (ranks.is_all()) return true;
  std::erase_if(run.missing_ranks, [&](std::uint32_t rank) { return !ranks.contains(rank); });
  for (PipelineIteration& iteration : run.iterations)
    std::erase_if(iteration.ranks, [&](const PipelineRank& rank) { return !ranks.contains(rank.rank); });
  std::erase_if(run.iterations, [](const PipelineIteration& iteration) { return iteration.ranks.empty(); });
  if (run.iterations.empty()) return false;
  bubbles::sum_up_run(run);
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
