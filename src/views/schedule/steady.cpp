#include "steady.h"

#include <algorithm>
#include <map>

#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace steady {
namespace {

// Steady iterations of a job differ by about 1%.
constexpr double kSlowRatio = 1.05;
// The fewest iterations whose median ignores a stall in one of them.
constexpr std::ptrdiff_t kEnoughIterations = 3;
// A job's first forward compiles kernels and opens connections, and takes tens of times as long as the rest.
constexpr Nanos kColdForwardRatio = 3;

using Indices = std::vector<std::uint32_t>;

// A stall only ever adds time, so of two middle values the smaller is the usual one.
Nanos usual_time(std::vector<Nanos> times) {
  const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

bool trains(const PipelineIteration& iteration) {
  return std::ranges::any_of(iteration.ranks, [](const PipelineRank& rank) {
    return std::ranges::count(rank.ops, PipelineOpKind::Backward, &PipelineOp::kind) > 0;
  });
}

// The iterations that train, or all if none does.
Indices comparable_iterations(const ScheduleRun& run) {
  const bool all_evaluate = std::ranges::all_of(run.iterations, &PipelineIteration::forward_only);
  Indices indices;
  for (std::uint32_t index = 0; index < run.iterations.size(); ++index) {
    if (all_evaluate || !run.iterations[index].forward_only) indices.push_back(index);
  }
  return indices;
}

Indices without_slow(const ScheduleRun& run, Indices indices) {
  std::erase_if(indices, [&](std::uint32_t index) { return run.iterations[index].slow; });
  return indices;
}

std::uint32_t of_median_time(const ScheduleRun& run, Indices indices) {
  std::ranges::stable_sort(indices, {}, [&](std::uint32_t index) { return run.iterations[index].time; });
  return indices[(indices.size() - 1) / 2];
}

bool starts_cold(const PipelineRank& rank) {
  std::vector<Nanos> forwards;
  for (const PipelineOp& op : rank.ops) {
    if (op.kind == PipelineOpKind::Forward && op.chunk == 0) forwards.push_back(op.end - op.start);
  }
  return forwards.size() > 1 && forwards.front() > kColdForwardRatio * usual_time(forwards);
}

// With no other iteration to compare it with, the job's warm-up shows only in its own ops.
bool is_lone_warm_up(const ScheduleRun& run, const Indices& indices) {
  const PipelineIteration& first = run.iterations[indices.front()];
  return run.origin == RunOrigin::Measured && indices.size() == 1 && first.number == 1 &&
         std::ranges::any_of(first.ranks, starts_cold);
}

void find_busiest_rank(ScheduleRun& run, const Indices& indices) {
  std::map<std::uint32_t, std::vector<Nanos>> busy_by_rank;
  for (const std::uint32_t index : indices) {
    for (const PipelineRank& rank : run.iterations[index].ranks) busy_by_rank[rank.rank].push_back(rank.busy);
  }
  SteadyFigures& figures = run.steady;
  figures.ranks = static_cast<std::uint32_t>(busy_by_rank.size());
  std::vector<Nanos> medians;
  Nanos most = -1;
  for (auto& [rank, times] : busy_by_rank) {
    medians.push_back(usual_time(std::move(times)));
    if (medians.back() <= most) continue;
    most = medians.back();
    figures.busiest_rank = rank;
  }
  const Nanos usual = median(std::move(medians));
  figures.excess = most - usual;
  figures.excess_pct = usual > 0 ? 100 * static_cast<double>(most - usual) / static_cast<double>(usual) : 0;
}

void take_bubbles(ScheduleRun& run) {
  const PipelineIteration& typical = run.typical_iteration();
  run.steady.time = typical.time;
  run.steady.mean_bubble = typical.mean_bubble;
  run.steady.mean_bubble_pct = typical.mean_bubble_pct;
}

// A simulated run has one iteration, which always stays.
bool drop_others(ScheduleRun& run, const NumberSet& chosen) {
  const auto is_other = [&](const PipelineIteration& one) {
    return !chosen.contains(one.number) && !(run.origin == RunOrigin::Simulated && one.number == 0);
  };
  return std::erase_if(run.iterations, is_other) > 0;
}

}  // namespace
}  // namespace steady

void judge_iterations(ScheduleRun& run) {
  using namespace steady;
  const Indices indices = comparable_iterations(run);
  run.typical = of_median_time(run, indices);
  const auto usual = static_cast<double>(run.typical_iteration().time);
  const bool only_warms_up = is_lone_warm_up(run, indices);
  run.steady = {};
  for (const std::uint32_t index : indices) {
    PipelineIteration& iteration = run.iterations[index];
    iteration.slow = only_warms_up || static_cast<double>(iteration.time) > kSlowRatio * usual;
    if (!iteration.slow) run.steady.iterations.push_back(iteration.number);
  }
  take_bubbles(run);
  find_busiest_rank(run, only_warms_up ? indices : without_slow(run, indices));
}

void choose_typical(ScheduleRun& run) {
  const steady::Indices all = steady::comparable_iterations(run);
  const steady::Indices usual = steady::without_slow(run, all);
  run.typical = steady::of_median_time(run, usual.empty() ? all : usual);
}

void narrow_if_enough(ScheduleRun& run, const NumberSet& chosen) {
  if (chosen.is_all()) return;
  const auto counts = [&](const PipelineIteration& one) {
    return one.number > 1 && chosen.contains(one.number) && steady::trains(one);
  };
  if (std::ranges::count_if(run.iterations, counts) >= steady::kEnoughIterations)
    steady::drop_others(run, chosen);
}

bool keep_iterations(ScheduleRun& run, const NumberSet& chosen) {
  if (!steady::drop_others(run, chosen)) return true;
  if (run.iterations.empty()) return false;
  choose_typical(run);
  // So that the finding and the tables give the same figures, where they can.
  if (!run.typical_iteration().slow) steady::take_bubbles(run);
  return true;
}

}  // namespace rlinsight
