#pragma once

#include <cstdint>
#include <vector>

#include "../diagnosis/communication.h"
#include "../timeline.h"

namespace rlinsight {

// Who waits for whom, on a grid of bounded size. Its rows and its columns are Communication::workers, with
// up to `fold` neighbours of one pool in each.
struct WaitingGrid {
  struct Cell {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    Nanos wait = 0;       // of all its pairs
    WaitingPair longest;  // among them
  };

  std::uint32_t fold = 1;
  std::vector<std::uint32_t> starts;  // of each row, in Communication::workers
  std::vector<Cell> cells;            // those with any waiting, by row and column
};

WaitingGrid waiting_grid(const Communication& communication, const std::vector<Worker>& workers,
                         std::uint32_t most_rows);

}  // namespace rlinsight
