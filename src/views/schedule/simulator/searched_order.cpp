// The zero-bubble search: greedy passes that fill each wait with weight gradients, within a memory bound.
#include <limits>

#include "orders.h"

namespace rlinsight::simulator {
namespace {

// Choices whose best value depends on the costs. Every combination is tried, and the fastest order wins.
struct Heuristics {
  bool prompt_first_backward;  // the warm-up leaves a gap rather than delay the first backward
  bool skips_forwards;         // a rank that is well ahead may leave out a round's forward
  bool fills_every_gap;        // a weight gradient goes even into a harmless gap that is too short for it
};

class GreedyPass {
 public:
  GreedyPass(const SearchProblem& problem, Heuristics heuristics)
      : problem_(problem), heuristics_(heuristics), last_(static_cast<int>(problem.costs.size()) - 1) {
    for (int rank = 0; rank <= last_; ++rank)
      lanes_.push_back({.cost = problem.costs[rank], .max_held = problem.max_held[rank]});
    warm_up();
    for (int round = 1; round < problem.micro_batches; ++round) {
      forward_round();
      backward_round();
    }
  }

  // From a rank's first op to its last: what an iteration costs when the next may start rank by rank.
  [[nodiscard]] Nanos longest_span() const {
    Nanos longest = 0;
    for (const Lane& lane : lanes_) {
      const Nanos start = lane.forward_ends.front() - lane.cost.forward;
      longest = std::max(longest, lane.clock + lane.order.pending_wgrads() * lane.cost.wgrad - start);
    }
    return longest;
  }

  Order finish() {
    Order order;
    for (Lane& lane : lanes_) order.push_back(lane.order.finish());
    return order;
  }

 private:
  struct Lane {
    ChunkCost cost;
    int max_held = 0;
    OrderWriter order = OrderWriter(1);
    std::vector<Nanos> forward_ends;
    Nanos backward_end = 0;  // of its latest
    Nanos clock = 0;
    Nanos idle = 0;  // since its first op
    int held = 0;
  };

  void warm_up() {
    for (int rank = 0; rank <= last_; ++rank) forward(rank);
    const std::vector<int> counts = warm_up_counts();
    for (int rank = 0; rank <= last_; ++rank)
      while (lanes_[rank].order.forwards() < counts[rank]) forward(rank);
    for (int rank = last_; rank >= 0; --rank) input_gradient(rank);
  }

  // How many forwards each rank runs before its first backward.
  [[nodiscard]] std::vector<int> warm_up_counts() const {
    const int all = problem_.micro_batches;
    std::vector<int> counts(lanes_.size(), 1);
    Nanos gradient_sent = lanes_.back().clock + lanes_.back().cost.backward;
    for (int rank = last_ - 1; rank >= 0; --rank) {
      const Lane& lane = lanes_[rank];
      const Nanos arrival = gradient_sent + problem_.communication;
      const Nanos latest_start = arrival - (heuristics_.prompt_first_backward ? lane.cost.forward : 1);
      Nanos clock = lane.clock;
      for (; counts[rank] < std::min(all, lane.max_held) && clock <= latest_start; ++counts[rank])
        clock += lane.cost.forward;
      gradient_sent = std::max(clock, arrival) + lane.cost.backward;
    }
    // Each rank stays behind the one that feeds it, unless both have run every forward.
    for (int rank = 1; rank <= last_; ++rank)
      if (std::min(counts[rank], counts[rank - 1]) < all)
        counts[rank] = std::min(counts[rank], std::max(1, counts[rank - 1] - 1));
    return counts;
  }

  // A rank that leaves out its forward makes all ranks before it do the same.
  void forward_round() {
    int first = last_ + 1;
    while (first > 0 && wants_forward(first - 1)) --first;
    for (int rank = first; rank <= last_; ++rank) {
      Lane& lane = lanes_[rank];
      if (lane.held == lane.max_held) weight_gradient(lane);
      fill_wait(lane, activation_arrival(rank));
      forward(rank);
    }
  }

  void backward_round() {
    for (int rank = last_; rank >= 0; --rank) {
      Lane& lane = lanes_[rank];
      fill_wait(lane, gradient_arrival(rank));
      // No rank waits for the gradients of rank 0.
      if (rank == 0 && lane.order.forwards() == problem_.micro_batches)
        while (lane.order.pending_wgrads() > 0) weight_gradient(lane);
      input_gradient(rank);
    }
  }

  [[nodiscard]] bool wants_forward(int rank) const {
    const Lane& lane = lanes_[rank];
    if (lane.order.forwards() == problem_.micro_batches) return false;
    if (!heuristics_.skips_forwards || rank == last_) return true;
    const Lane& next = lanes_[rank + 1];
    if (lane.order.forwards() < next.order.forwards() + 2) return true;

    const Nanos next_gradient = next.clock + next.cost.forward + next.cost.backward + problem_.communication;
    const Nanos gap = next_gradient - lane.clock;
    const Nanos making_room = lane.held == lane.max_held ? lane.cost.wgrad : 0;
    return gap >= making_room + lane.cost.forward || gap > slack(lane);
  }

  // How long a rank can still wait before it becomes the one that has waited longest.
  [[nodiscard]] Nanos slack(const Lane& lane) const { return longest_idle_ - lane.idle; }

  void fill_wait(Lane& lane, Nanos until) {
    while (lane.order.pending_wgrads() > 0 && lane.clock + lane.cost.wgrad <= until) weight_gradient(lane);
    const Nanos gap = until - lane.clock;
    if (lane.order.pending_wgrads() > 0 && gap > 0 && (heuristics_.fills_every_gap || gap > slack(lane)))
      weight_gradient(lane);
  }

  [[nodiscard]] Nanos activation_arrival(int rank) const {
    if (rank == 0) return 0;
    return lanes_[rank - 1].forward_ends[lanes_[rank].order.forwards()] + problem_.communication;
  }

  [[nodiscard]] Nanos gradient_arrival(int rank) const {
    return rank == last_ ? 0 : lanes_[rank + 1].backward_end + problem_.communication;
  }

  void occupy(Lane& lane, Nanos ready, Nanos duration) {
    const Nanos start = std::max(lane.clock, ready);
    if (lane.order.forwards() > 0) lane.idle += start - lane.clock;
    longest_idle_ = std::max(longest_idle_, lane.idle);
    lane.clock = start + duration;
  }

  void forward(int rank) {
    Lane& lane = lanes_[rank];
    occupy(lane, activation_arrival(rank), lane.cost.forward);
    lane.order.forward();
    lane.forward_ends.push_back(lane.clock);
    ++lane.held;
  }

  void input_gradient(int rank) {
    Lane& lane = lanes_[rank];
    occupy(lane, gradient_arrival(rank), lane.cost.backward);
    lane.order.input_gradient();
    lane.backward_end = lane.clock;
  }

  static void weight_gradient(Lane& lane) {
    lane.clock += lane.cost.wgrad;
    lane.order.weight_gradient();
    --lane.held;
  }

  const SearchProblem& problem_;
  Heuristics heuristics_;
  int last_;
  std::vector<Lane> lanes_;
  Nanos longest_idle_ = 0;
};

}  // namespace

Order searched_order(const SearchProblem& problem) {
  Order best;
  Nanos shortest = std::numeric_limits<Nanos>::max();
  for (unsigned choices = 0; choices < 8; ++choices) {
    GreedyPass pass(problem, {(choices & 4U) == 0, (choices & 2U) == 0, (choices & 1U) == 0});
    if (pass.longest_span() >= shortest) continue;
    shortest = pass.longest_span();
    best = pass.finish();
  }
  return best;
}

}  // namespace rlinsight::simulator
