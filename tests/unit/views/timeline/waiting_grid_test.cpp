#include "views/timeline/outputs/waiting_grid.h"

#include <gtest/gtest.h>

#include <tuple>

namespace rlinsight::testing::folded_waiting {
namespace {

// Workers 2 to 11 have calls. Each waits for worker 9, as many nanoseconds as its number.
Communication ten_ranks() {
  Communication communication;
  for (std::uint32_t worker = 2; worker < 12; ++worker) {
    communication.workers.push_back({.worker = worker});
    if (worker != 9) communication.pairs.push_back({.waiter = worker, .last = 9, .calls = 1, .wait = worker});
  }
  return communication;
}

TEST(WaitingGrid, HasACellForEachPairThatFits) {
  const WaitingGrid grid = waiting_grid(ten_ranks(), std::vector<Worker>(12), 10);
  EXPECT_EQ(grid.fold, 1U);
  ASSERT_EQ(grid.cells.size(), 9U);
  EXPECT_EQ(std::tuple(grid.cells[0].row, grid.cells[0].column, grid.cells[0].wait), std::tuple(0U, 7U, 2));
}

TEST(WaitingGrid, FoldingLosesNoWaiting) {
  const WaitingGrid grid = waiting_grid(ten_ranks(), std::vector<Worker>(12), 4);
  EXPECT_EQ(grid.fold, 4U);
  using Cells = std::vector<std::tuple<std::uint32_t, std::uint32_t, Nanos, std::uint32_t>>;
  Cells cells;
  cells.reserve(grid.cells.size());
  for (const WaitingGrid::Cell& cell : grid.cells)
    cells.emplace_back(cell.row, cell.column, cell.wait, cell.longest.waiter);
  EXPECT_EQ(cells, (Cells{{0, 1, 2 + 3 + 4 + 5, 5}, {1, 1, 6 + 7 + 8, 8}, {2, 1, 10 + 11, 11}}));
}

TEST(WaitingGrid, PoolsShareNoRow) {
  std::vector<Worker> workers(12, {.pool = Pool::Trainer});
  workers[2].pool = Pool::Rollout;
  EXPECT_EQ(waiting_grid(ten_ranks(), workers, 4).starts, (std::vector<std::uint32_t>{0, 1, 5, 9}));
}

}  // namespace
}  // namespace rlinsight::testing::folded_waiting
