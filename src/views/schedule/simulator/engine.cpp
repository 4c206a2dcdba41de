#include "engine.h"

#include <span>

namespace rlinsight::simulator {
namespace {

constexpr Nanos kNotYet = -1;

Nanos duration_of(Work work, const ChunkCost& cost) {
  if (work == Work::Forward) return cost.forward;
  if (work == Work::InputGradient) return cost.backward;
  return work == Work::WeightGradient ? cost.wgrad : cost.backward + cost.wgrad;
}

// Counts the chunks held and multiplies by their size, since a running sum of sizes such as 1/3 would gather
// rounding errors.
double peak_activations(const RankOrder& tasks, const std::vector<ChunkCost>& costs) {
  const bool weighed =
      std::ranges::any_of(costs, [](const ChunkCost& cost) { return cost.activation.has_value(); });
  std::vector<int> held(costs.size());
  int held_in_all = 0;
  double peak = 0;
  for (const Task& task : tasks) {
    if (task.work == Work::InputGradient) continue;
    const int change = task.work == Work::Forward ? 1 : -1;
    held[task.chunk] += change;
    held_in_all += change;
    if (change < 0) continue;
    double memory = weighed ? 0 : held_in_all / static_cast<double>(costs.size());
    for (std::size_t chunk = 0; weighed && chunk < costs.size(); ++chunk)
      memory += held[chunk] * costs[chunk].activation.value_or(0);
    peak = std::max(peak, memory);
  }
  return peak;
}

class Engine {
 public:
  Engine(const Plan& plan, const CostTable& costs, Nanos communication)
      : plan_(plan),
        costs_(costs),
        communication_(communication),
        activation_sent_(plan.shape, kNotYet),
        gradient_sent_(plan.shape, kNotYet),
        ranks_(plan.shape.ranks),
        awake_(plan.shape.ranks) {}

  std::optional<PipelineIteration> run() {
    for (int rank = 0; rank < plan_.shape.ranks; ++rank) {
      ranks_[rank].rank = static_cast<std::uint32_t>(rank);
      ranks_[rank].ops.reserve(plan_.order[rank].size());
      wake(rank);
    }
    for (; !queue_.empty(); queue_.pop_front()) {
      while (run_next(queue_.front())) continue;
      awake_[queue_.front()] = false;
    }

    PipelineIteration iteration;
    for (PipelineRank& rank : ranks_) {
      if (rank.ops.size() < plan_.order[rank.rank].size()) return std::nullopt;
      rank.memory = peak_activations(plan_.order[rank.rank], costs_[rank.rank]);
      iteration.time = std::max(iteration.time, rank.total);
    }
    iteration.ranks = std::move(ranks_);
    return iteration;
  }

 private:
  // Runs the rank's next op or overlapped pair, if it has one whose inputs are known.
  bool run_next(int rank) {
    PipelineRank& state = ranks_[rank];
    const auto rest = std::span(plan_.order[rank]).subspan(state.ops.size());
    if (rest.empty()) return false;
    const auto tasks = rest.first(rest.front().with_next ? 2 : 1);

    Nanos clock = state.total;
    for (const Task& task : tasks) {
      const Nanos ready = input_time(rank, task);
      if (ready == kNotYet) return false;
      clock = std::max(clock, ready);
    }
    for (const Task& task : tasks) {
      const Nanos end = clock + duration_of(task.work, costs_[rank][task.chunk]);
      state.ops.push_back({clock, end, task.micro_batch, task.chunk, kind_of(task.work)});
      clock = end;
    }
    state.total = clock;
    for (const Task& task : tasks) send(rank, task, clock);
    return true;
  }

  [[nodiscard]] Nanos input_time(int rank, const Task& task) const {
    const int stage = plan_.shape.stage_of(rank, task.chunk);
    const auto arrival = [&](const StageGrid<Nanos>& sent, int from) {
      const Nanos time = sent.at(from, task.micro_batch);
      return time == kNotYet || plan_.shape.rank_of(from) == rank ? time : time + communication_;
    };
    if (task.work == Work::Forward) return stage == 0 ? 0 : arrival(activation_sent_, stage - 1);
    if (task.work == Work::WeightGradient) return arrival(gradient_sent_, stage);
    const bool computes_loss = stage + 1 == plan_.shape.stages();
    return computes_loss ? arrival(activation_sent_, stage) : arrival(gradient_sent_, stage + 1);
  }

  void send(int rank, const Task& task, Nanos time) {
    if (task.work == Work::WeightGradient) return;
    const bool forward = task.work == Work::Forward;
    const int stage = plan_.shape.stage_of(rank, task.chunk);
    (forward ? activation_sent_ : gradient_sent_).at(stage, task.micro_batch) = time;
    const int receiver = forward ? stage + 1 : stage - 1;
    if (receiver >= 0 && receiver < plan_.shape.stages()) wake(plan_.shape.rank_of(receiver));
  }

  void wake(int rank) {
    if (!awake_[rank]) queue_.push_back(rank);
    awake_[rank] = true;
  }

  const Plan& plan_;
  const CostTable& costs_;
  Nanos communication_;
  StageGrid<Nanos> activation_sent_;
  StageGrid<Nanos> gradient_sent_;
  std::vector<PipelineRank> ranks_;
  std::vector<bool> awake_;
  std::deque<int> queue_;  // the ranks that may be able to go on
};

}  // namespace

std::optional<PipelineIteration> execute(const Plan& plan, const CostTable& costs, Nanos communication) {
  return Engine(plan, costs, communication).run();
}

}  // namespace rlinsight::simulator
