#include "waiting_grid.h"

#include <map>
#include <utility>

namespace rlinsight {

WaitingGrid waiting_grid(const Communication& communication, std::uint32_t most_rows) {
  WaitingGrid grid;
  // A power of two keeps a node's ranks together.
  while (communication.workers.size() > std::size_t{grid.fold} * most_rows) grid.fold *= 2;
  std::vector<std::uint32_t> lines;  // by worker
  std::uint32_t place = 0;
  for (const WorkerWaiting& one : communication.workers) {
    if (lines.size() <= one.worker) lines.resize(one.worker + 1);
    lines[one.worker] = place++ / grid.fold;
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, WaitingGrid::Cell> cells;
  for (const WaitingPair& pair : communication.pairs) {
    if (pair.wait <= 0) continue;
    const auto [row, column] = std::pair(lines.at(pair.waiter), lines.at(pair.last));
    WaitingGrid::Cell& cell = cells.try_emplace({row, column}, WaitingGrid::Cell{row, column}).first->second;
    cell.wait += pair.wait;
    if (pair.wait > cell.longest.wait) cell.longest = pair;
  }
  grid.cells.reserve(cells.size());
  for (const auto& entry : cells) grid.cells.push_back(entry.second);
  return grid;
}

}  // namespace rlinsight
