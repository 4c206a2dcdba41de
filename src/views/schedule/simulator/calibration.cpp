#include "calibration.h"

#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "recognition.h"

namespace rlinsight::simulator {
namespace {

constexpr std::array kCostParts{&ChunkCost::forward, &ChunkCost::backward, &ChunkCost::wgrad};

// The smaller of two middle values, and 0 for none.
Nanos median_time(std::vector<Nanos> times) {
  if (times.empty()) return 0;
  const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

struct RunningMean {
  double sum = 0;
  int count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  [[nodiscard]] double value() const { return count == 0 ? 0 : sum / count; }
};

double length_of(const PipelineOp& op) { return static_cast<double>(op.end - op.start); }

bool is_fused(const std::vector<PipelineOp>& ops, std::size_t index) {
  return fused_with_next(ops, index) || (index > 0 && fused_with_next(ops, index - 1));
}

// The part of a fused pair that is its forward, going by the rank's ops that ran alone.
double forward_share(const std::vector<PipelineOp>& ops, const RankOrder& tasks) {
  std::array<RunningMean, 4> alone;
  const auto of = [&](Work work) -> RunningMean& { return alone[static_cast<std::size_t>(work)]; };
  Work partner = Work::FullBackward;
  for (std::size_t index = 0; index < ops.size(); ++index) {
    if (!is_fused(ops, index)) {
      of(tasks[index].work).add(length_of(ops[index]));
    } else if (tasks[index].work != Work::Forward) {
      partner = tasks[index].work;
    }
  }
  const double forward = of(Work::Forward).value();
  const double in_two_parts = of(Work::InputGradient).value() + of(Work::WeightGradient).value();
  const double backward = of(partner).count > 0 ? of(partner).value() : in_two_parts;
  return forward > 0 && backward > 0 ? forward / (forward + backward) : 1.0 / 3;
}

std::vector<ChunkCost> mean_costs(const std::vector<PipelineOp>& ops, const RankOrder& tasks,
                                  const Shape& shape, double wgrad_share) {
  struct Sums {
    double forward = 0;
    double whole_backward = 0;
    RunningMean wgrad;
  };
  std::vector<Sums> chunks(shape.chunks);
  const double share = forward_share(ops, tasks);
  for (std::size_t index = 0; index < ops.size(); ++index) {
    const bool forward = tasks[index].work == Work::Forward;
    double time = length_of(ops[index]);
    if (is_fused(ops, index)) time *= forward ? share : 1 - share;
    Sums& sums = chunks[tasks[index].chunk];
    (forward ? sums.forward : sums.whole_backward) += time;
    if (tasks[index].work == Work::WeightGradient) sums.wgrad.add(time);
  }
  std::vector<ChunkCost> costs;
  for (const Sums& sums : chunks) {
    const Nanos whole = std::llround(sums.whole_backward / shape.micro_batches);
    const Nanos wgrad =
        std::llround(sums.wgrad.count > 0 ? sums.wgrad.value() : wgrad_share * static_cast<double>(whole));
    costs.push_back(
        {std::llround(sums.forward / shape.micro_batches), whole - std::min(wgrad, whole), wgrad});
  }
  return costs;
}

void add_one_way_times(const Plan& plan, const PipelineIteration& iteration, std::vector<Nanos>& times) {
  const Shape& shape = plan.shape;
  StageGrid<Interval> forwards(shape, {});
  StageGrid<Interval> backwards(shape, {});
  for (int rank = 0; rank < shape.ranks; ++rank) {
    for (std::size_t index = 0; index < plan.order[rank].size(); ++index) {
      const Task& task = plan.order[rank][index];
      const PipelineOp& op = iteration.ranks[rank].ops[index];
      if (task.work == Work::WeightGradient) continue;
      (task.work == Work::Forward ? forwards : backwards)
          .at(shape.stage_of(rank, task.chunk), task.micro_batch) = {op.start, op.end};
    }
  }
  for (int stage = 0; stage + 1 < shape.stages(); ++stage) {
    if (shape.rank_of(stage) == shape.rank_of(stage + 1)) continue;
    Nanos there = std::numeric_limits<Nanos>::max();
    Nanos back = there;
    for (int micro_batch = 0; micro_batch < shape.micro_batches; ++micro_batch) {
      there =
          std::min(there, forwards.at(stage + 1, micro_batch).start - forwards.at(stage, micro_batch).end);
      back =
          std::min(back, backwards.at(stage, micro_batch).start - backwards.at(stage + 1, micro_batch).end);
    }
    times.push_back(there / 2 + back / 2);
  }
}

void recut_part(const CostTable& costs, const Shape& from, const Shape& to, Nanos ChunkCost::* part,
                CostTable& recut) {
  const auto time_of = [&](int stage) { return costs[from.rank_of(stage)][from.chunk_of(stage)].*part; };
  const int last = from.stages() - 1;
  std::vector<Nanos> inner;
  for (int stage = 1; stage < last; ++stage) inner.push_back(time_of(stage));
  const Nanos usual = median_time(inner);
  const auto excess = [&](int stage) {
    return inner.empty() ? 0 : std::max<Nanos>(0, time_of(stage) - usual);
  };

  std::vector<Nanos> layers(from.ranks);
  for (int stage = 0; stage <= last; ++stage)
    layers[from.rank_of(stage)] += time_of(stage) - (stage == 0 || stage == last ? excess(stage) : 0);
  for (int rank = 0; rank < to.ranks; ++rank)
    for (ChunkCost& cost : recut[rank]) cost.*part = layers[rank] / to.chunks;
  recut.front().front().*part += excess(0);
  recut[to.rank_of(to.stages() - 1)].back().*part += excess(last);
}

}  // namespace

CostTable measured_costs(const Plan& plan, const Sample& sample, double wgrad_share) {
  CostTable costs(plan.shape.ranks, std::vector<ChunkCost>(plan.shape.chunks));
  for (int rank = 0; rank < plan.shape.ranks; ++rank) {
    std::vector<std::vector<ChunkCost>> by_iteration;
    for (const PipelineIteration* iteration : sample)
      by_iteration.push_back(
          mean_costs(iteration->ranks[rank].ops, plan.order[rank], plan.shape, wgrad_share));
    std::vector<Nanos> times(sample.size());
    for (int chunk = 0; chunk < plan.shape.chunks; ++chunk) {
      for (const auto part : kCostParts) {
        std::ranges::transform(by_iteration, times.begin(),
                               [&](const auto& means) { return means[chunk].*part; });
        costs[rank][chunk].*part = median_time(times);
      }
    }
  }
  return costs;
}

Nanos measured_communication(const Plan& plan, const Sample& sample) {
  std::vector<Nanos> times;
  for (const PipelineIteration* iteration : sample) add_one_way_times(plan, *iteration, times);
  if (times.empty()) return 0;
  // If a receiver is always busy when its input arrives, that link's shortest delay includes waiting. So the
  // lower quartile over the links is used for all.
  std::ranges::sort(times);
  return std::max<Nanos>(0, times[times.size() / 4]);
}

CostTable recut_costs(const CostTable& costs, const Shape& from, const Shape& to) {
  if (from.chunks == to.chunks && from.placement == to.placement) return costs;
  CostTable recut(to.ranks, std::vector<ChunkCost>(to.chunks));
  for (const auto part : kCostParts) recut_part(costs, from, to, part, recut);
  return recut;
}

std::optional<double> memory_per_micro_batch(const PipelineIteration& measured,
                                             const PipelineIteration& simulated) {
  constexpr double kLeastCorrelation = 0.95;
  RunningMean mean_held;
  RunningMean mean_memory;
  std::set<double> distinct;
  for (std::size_t rank = 0; rank < measured.ranks.size(); ++rank) {
    if (!measured.ranks[rank].memory) return std::nullopt;
    mean_memory.add(*measured.ranks[rank].memory);
    mean_held.add(*simulated.ranks[rank].memory);
    distinct.insert(*simulated.ranks[rank].memory);
  }
  if (distinct.size() < 3) return std::nullopt;  // any two points lie on a line

  double held_spread = 0;
  double memory_spread = 0;
  double shared_spread = 0;
  for (std::size_t rank = 0; rank < measured.ranks.size(); ++rank) {
    const double held = *simulated.ranks[rank].memory - mean_held.value();
    const double memory = *measured.ranks[rank].memory - mean_memory.value();
    held_spread += held * held;
    memory_spread += memory * memory;
    shared_spread += held * memory;
  }
  if (!(shared_spread > kLeastCorrelation * std::sqrt(held_spread * memory_spread))) return std::nullopt;
  return shared_spread / held_spread;
}

}  // namespace rlinsight::simulator
