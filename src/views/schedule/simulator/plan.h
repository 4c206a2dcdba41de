#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "../schedule.h"
#include "simulation.h"

// A schedule without its times: where each stage of the model lives, and the order of each rank's ops.
namespace rlinsight::simulator {

enum class Work : std::uint8_t { Forward, InputGradient, WeightGradient, FullBackward };

inline PipelineOpKind kind_of(Work work) {
  if (work == Work::Forward) return PipelineOpKind::Forward;
  return work == Work::WeightGradient ? PipelineOpKind::WeightGradient : PipelineOpKind::Backward;
}

struct Task {
  std::int32_t micro_batch = 0;
  std::uint16_t chunk = 0;
  Work work = Work::Forward;
  bool with_next = false;  // the two wait for both their inputs, and send their results together
};

using RankOrder = std::vector<Task>;
using Order = std::vector<RankOrder>;
using CostTable = std::vector<std::vector<ChunkCost>>;  // [rank][chunk]

// Looped: every chunk runs from the first rank to the last. Folded: the second chunk runs back, in a V.
enum class Placement : std::uint8_t { Looped, Folded };

struct Shape {
  int ranks = 1;
  int chunks = 1;
  int micro_batches = 1;
  Placement placement = Placement::Looped;

  [[nodiscard]] int stages() const { return ranks * chunks; }
  [[nodiscard]] int stage_of(int rank, int chunk) const {
    return placement == Placement::Folded && chunk == 1 ? stages() - 1 - rank : chunk * ranks + rank;
  }
  [[nodiscard]] int rank_of(int stage) const {
    return placement == Placement::Folded && stage >= ranks ? stages() - 1 - stage : stage % ranks;
  }
  [[nodiscard]] int chunk_of(int stage) const { return stage / ranks; }
};

struct Plan {
  Shape shape;
  Order order;
};

// One value for each stage and micro-batch.
template <typename Value>
class StageGrid {
 public:
  StageGrid(const Shape& shape, Value initial)
      : width_(static_cast<std::size_t>(shape.micro_batches)), values_(shape.stages() * width_, initial) {}

  Value& at(int stage, int micro_batch) { return values_[stage * width_ + micro_batch]; }
  [[nodiscard]] Value at(int stage, int micro_batch) const { return values_[stage * width_ + micro_batch]; }

 private:
  std::size_t width_;
  std::vector<Value> values_;
};

// Writes one rank's order. Each chunk takes its micro-batches in turn, so a generator only names the chunk.
class OrderWriter {
 public:
  explicit OrderWriter(int chunks = 1) : forwards_(chunks), backwards_(chunks) {}

  void forward(int chunk = 0) { add(Work::Forward, chunk, forwards_[chunk]++); }
  void full_backward(int chunk = 0) { add(Work::FullBackward, chunk, backwards_[chunk]++); }
  void input_gradient(int chunk = 0) {
    add(Work::InputGradient, chunk, backwards_[chunk]++);
    pending_wgrads_.push_back(tasks_.back());
  }
  void overlapped(int forward_chunk, int backward_chunk) {
    forward(forward_chunk);
    tasks_.back().with_next = true;
    full_backward(backward_chunk);
  }
  // Adds the oldest pending weight gradient: of any chunk, or of one. There must be one.
  void weight_gradient() { add_wgrad(pending_wgrads_.begin()); }
  void weight_gradient(int chunk) { add_wgrad(std::ranges::find(pending_wgrads_, chunk, &Task::chunk)); }

  [[nodiscard]] int forwards(int chunk = 0) const { return forwards_[chunk]; }
  [[nodiscard]] int pending_wgrads() const { return static_cast<int>(pending_wgrads_.size()); }

  // Appends the weight gradients that are still pending.
  RankOrder finish() {
    while (!pending_wgrads_.empty()) weight_gradient();
    return std::move(tasks_);
  }

 private:
  void add(Work work, int chunk, int micro_batch) {
    tasks_.push_back({micro_batch, static_cast<std::uint16_t>(chunk), work});
  }
  void add_wgrad(const std::deque<Task>::iterator& pending) {
    add(Work::WeightGradient, pending->chunk, pending->micro_batch);
    pending_wgrads_.erase(pending);
  }

  std::vector<int> forwards_;
  std::vector<int> backwards_;
  std::deque<Task> pending_wgrads_;
  RankOrder tasks_;
};

}  // namespace rlinsight::simulator
