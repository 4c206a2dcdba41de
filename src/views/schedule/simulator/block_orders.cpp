// V-Half and V-Min. One micro-batch's ops form a block on a grid of equal slots, which is repeated for each
// micro-batch. The shape of the block sets the memory. The ends of the grid are then compacted.
#include <array>
#include <optional>

#include "orders.h"

namespace rlinsight::simulator {
namespace {

constexpr int kBlockPeriod = 6;  // a forward, an input gradient and a weight gradient for each of two chunks

// One rank's slots of: the forward of chunk 0, that of chunk 1, the backward of chunk 1, that of chunk 0.
using Block = std::array<int, 4>;

struct Slot {
  std::optional<Task> task;
  bool draining = false;  // the task belongs to the cool-down
};
using Row = std::vector<Slot>;

int memory_change(const Slot& slot) {
  if (!slot.task || slot.task->work == Work::InputGradient) return 0;
  return slot.task->work == Work::Forward ? 1 : -1;
}

Row repeated_block(const Block& block, int micro_batches) {
  Row row(block.back() + kBlockPeriod * micro_batches);
  for (int micro_batch = 0; micro_batch < micro_batches; ++micro_batch) {
    const int shift = kBlockPeriod * micro_batch;
    row[block[0] + shift].task = Task{micro_batch, 0, Work::Forward};
    row[block[1] + shift].task = Task{micro_batch, 1, Work::Forward};
    row[block[2] + shift].task = Task{micro_batch, 1, Work::InputGradient};
    row[block[3] + shift].task = Task{micro_batch, 0, Work::InputGradient};
  }
  return row;
}

void add_weight_gradients(Row& row) {
  std::deque<Task> pending_wgrads;
  for (Slot& slot : row) {
    if (slot.task && slot.task->work == Work::InputGradient) pending_wgrads.push_back(*slot.task);
    if (slot.task || pending_wgrads.empty()) continue;
    slot.task = Task{pending_wgrads.front().micro_batch, pending_wgrads.front().chunk, Work::WeightGradient};
    pending_wgrads.pop_front();
  }
}

// The cool-down follows the last forward, provided that the first micro-batch has come all the way back.
void mark_cool_down(Row& row, const Block& block, int micro_batches) {
  const int last_forward = block[1] + kBlockPeriod * (micro_batches - 1);
  const int end = last_forward > block[3] ? static_cast<int>(row.size()) : block[3] + 1;
  for (int slot = last_forward + 1; slot < end; ++slot) row[slot].draining = row[slot].task.has_value();
}

class SlotGrid {
 public:
  SlotGrid(const Shape& shape, const std::vector<Block>& blocks)
      : shape_(shape), slot_of_(3, StageGrid<int>(shape, 0)) {
    for (const Block& block : blocks) {
      Row& row = rows_.emplace_back(repeated_block(block, shape.micro_batches));
      add_weight_gradients(row);
      mark_cool_down(row, block, shape.micro_batches);
      int held = 0;
      for (const Slot& slot : row) max_held_ = std::max(max_held_, held += memory_change(slot));
      width_ = std::max(width_, static_cast<int>(row.size()));
    }
    for (Row& row : rows_) row.resize(width_);
  }

  // Moves each op to the first slot that its inputs and the block's own peak memory allow.
  void compact() {
    std::vector<Compacted> compacted(rows_.size());
    for_each_task([&](int rank, int slot) {
      const Slot moved = rows_[rank][slot];
      const int target = moved.task->work == Work::Forward
                             ? slot_for_forward(rank, slot, compacted[rank])
                             : first_free(rank, earliest(rank, *moved.task), slot);
      move(rank, slot, target);
      compacted[rank] = {std::max(compacted[rank].end, target + 1),
                         compacted[rank].held + memory_change(moved)};
    });
  }

  // No forward needs memory any more, so input gradients go first and weight gradients fill what is left.
  void hasten_cool_down() {
    Order put_off(rows_.size());
    for_each_task([&](int rank, int slot) {
      Slot& here = rows_[rank][slot];
      if (!here.draining) return;
      if (here.task->work == Work::WeightGradient) {
        put_off[rank].push_back(*std::exchange(here, {}).task);
      } else {
        move(rank, slot, first_free(rank, earliest(rank, *here.task), slot));
      }
    });
    for (int rank = 0; rank < shape_.ranks; ++rank) {
      for (const Task& task : put_off[rank]) {
        Row& row = rows_[rank];
        row.emplace_back();  // so that one slot is sure to be free
        const int target = first_free(rank, earliest(rank, task), static_cast<int>(row.size()) - 1);
        row[target].task = task;
        slot_of(rank, task) = target;
      }
    }
  }

  [[nodiscard]] Order order() const {
    Order order(rows_.size());
    for (std::size_t rank = 0; rank < rows_.size(); ++rank) {
      order[rank].reserve(kBlockPeriod * shape_.micro_batches);
      for (const Slot& slot : rows_[rank])
        if (slot.task) order[rank].push_back(*slot.task);
    }
    return order;
  }

 private:
  // The part of a row that compact() has been through.
  struct Compacted {
    int end = 0;
    int held = 0;  // chunks of activations at its end
  };

  template <typename Visit>
  void for_each_task(const Visit& visit) {
    for (int slot = 0; slot < width_; ++slot)
      for (int rank = 0; rank < shape_.ranks; ++rank)
        if (rows_[rank][slot].task) visit(rank, slot);
  }

  StageGrid<int>& slots_of(Work work) { return slot_of_[static_cast<std::size_t>(work)]; }
  int& slot_of(int rank, const Task& task) {
    return slots_of(task.work).at(shape_.stage_of(rank, task.chunk), task.micro_batch);
  }

  // After the op's input, and after the same op of the micro-batch before.
  int earliest(int rank, const Task& task) {
    const int stage = shape_.stage_of(rank, task.chunk);
    const int micro_batch = task.micro_batch;
    int input = 0;
    if (task.work == Work::WeightGradient) {
      input = slots_of(Work::InputGradient).at(stage, micro_batch);
    } else if (task.work == Work::Forward) {
      input = stage > 0 ? slots_of(Work::Forward).at(stage - 1, micro_batch) : 0;
    } else if (stage + 1 < shape_.stages()) {
      input = slots_of(Work::InputGradient).at(stage + 1, micro_batch);
    } else {
      input = slots_of(Work::Forward).at(stage, micro_batch);
    }
    return 1 + std::max(input, micro_batch > 0 ? slots_of(task.work).at(stage, micro_batch - 1) : 0);
  }

  [[nodiscard]] int first_free(int rank, int from, int limit) const {
    while (from < limit && rows_[rank][from].task) ++from;
    return std::min(from, limit);
  }

  // A forward that moves holds its memory in every slot that it passes.
  int slot_for_forward(int rank, int slot, Compacted compacted) {
    const int lowest = earliest(rank, *rows_[rank][slot].task);
    int from = compacted.end;
    for (int held = compacted.held; from > lowest && held < max_held_;)
      held -= memory_change(rows_[rank][--from]);
    return first_free(rank, std::max(from, lowest), slot);
  }

  void move(int rank, int from, int to) {
    std::swap(rows_[rank][from], rows_[rank][to]);
    slot_of(rank, *rows_[rank][to].task) = to;
  }

  Shape shape_;
  std::vector<Row> rows_;
  std::vector<StageGrid<int>> slot_of_;  // by Work; set when an op has been visited
  int width_ = 0;
  int max_held_ = 0;
};

template <typename BlockOf>
Order order_from_blocks(const Shape& shape, const BlockOf& block_of) {
  std::vector<Block> blocks(shape.ranks);
  for (int rank = 0; rank < shape.ranks; ++rank) blocks[rank] = block_of(rank);
  SlotGrid grid(shape, blocks);
  grid.compact();
  grid.hasten_cool_down();
  return grid.order();
}

}  // namespace

// In both blocks, a pause before the backward keeps a rank's four slots distinct modulo the period.

Order v_half_order(const Shape& shape) {
  const int ranks = shape.ranks;
  const int pause = ranks % 2 == 0 ? 3 : 0;
  return order_from_blocks(shape, [&](int rank) {
    return Block{2 * rank, 3 * ranks - rank - 2, 3 * ranks + pause + 2 * rank - 1,
                 6 * ranks + pause - rank - 2};
  });
}

Order v_min_order(const Shape& shape) {
  const int ranks = shape.ranks;
  const int pause = ranks % 3 == 0 ? 2 : 0;
  return order_from_blocks(shape, [&](int rank) {
    return Block{rank, 2 * ranks - rank - 1, 2 * ranks + pause + rank, 4 * ranks + pause - rank - 1};
  });
}

}  // namespace rlinsight::simulator
