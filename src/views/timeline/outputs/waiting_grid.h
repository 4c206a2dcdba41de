#pragma once

#include <cstdint>
#include <vector>

#include "../diagnosis/communication.h"

namespace rlinsight {

// Who waits for whom, on a grid of bounded size. Its rows and its columns are Communication::workers, with
// `fold` neighbours in each.
struct WaitingGrid {
  struct Cell {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    Nanos wait = 0;       // of all its pairs
    WaitingPair longest;  // among them
  };

  std::uint32_t fold = 1;
  std::vector<Cell> cells;  // those with any waiting, by row and column
};

WaitingGrid waiting_grid(const Communication& communication, std::uint32_t most_rows);

}  // namespace rlinsight
