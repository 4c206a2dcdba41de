#include "waiting_grid.h"

#include <map>
#include <utility>

namespace rlinsight {
namespace {

std::vector<std::uint32_t> grid_row_starts(const std::vector<WorkerWaiting>& waiting,
                                           const std::vector<Worker>& workers, std::uint32_t fold) {
  std::vector<std::uint32_t> starts;
  const auto pool_at = [&](std::uint32_t place) { return workers[waiting[place].worker].pool; };
  for (std::uint32_t place = 0; place < waiting.size(); ++place) {
    if (place == 0 || place - starts.back() == fold || pool_at(place) != pool_at(place - 1))
      starts.push_back(place);
  }
  return starts;
}

}  // namespace

WaitingGrid waiting_grid(const Communication& communication, const std::vector<Worker>& workers,
                         std::uint32_t most_rows) {
  const std::vector<WorkerWaiting>& waiting = communication.workers;
  WaitingGrid grid{.starts = grid_row_starts(waiting, workers, 1)};
  while (grid.starts.size() > most_rows && grid.fold < waiting.size()) {
    grid.fold *= 2;  // which keeps a node's ranks together
    grid.starts = grid_row_starts(waiting, workers, grid.fold);
  }
  std::vector<std::uint32_t> lines(workers.size());
  for (std::uint32_t place = 0, line = 0; place < waiting.size(); ++place) {
    if (line + 1 < grid.starts.size() && grid.starts[line + 1] == place) ++line;
    lines[waiting[place].worker] = line;
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, WaitingGrid::Cell> cells;
  for (const WaitingPair& pair : communication.pairs) {
    if (pair.wait <= 0) continue;
    const auto [row, column] = std::pair(lines[pair.waiter], lines[pair.last]);
    WaitingGrid::Cell& cell = cells.try_emplace({row, column}, WaitingGrid::Cell{row, column}).first->second;
    cell.wait += pair.wait;
    if (pair.wait > cell.longest.wait) cell.longest = pair;
  }
  grid.cells.reserve(cells.size());
  for (const auto& entry : cells) grid.cells.push_back(entry.second);
  return grid;
}

}  // namespace rlinsight
