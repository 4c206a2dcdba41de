#pragma once

#include <sqlite3.h>

#include <memory_resource>

#include "rlinsight/io/database.h"

namespace rlinsight {

// Some rows of a query. They do not point into SQLite's memory, so it can go on while they are visited.
// Threads fill neighbouring batches, so each has cache lines of its own.
class alignas(128) RowBatch {
 public:
  void clear();
  // Copies the first `columns` cells of the row on which the statement stands.
  void add(sqlite3_stmt* statement, int columns);
  [[nodiscard]] bool is_full() const { return cells_.size() >= kMostCells || text_bytes_ >= kMostTextBytes; }
  void for_each(const std::function<void(Row)>& visit) const;

 private:
  // Enough to outweigh starting a thread.
  static constexpr std::size_t kMostCells = 32'000;
  static constexpr std::size_t kMostTextBytes = std::size_t{512} << 10U;

  void read_cell(sqlite3_value* value, Cell& cell);

  std::size_t columns_ = 0;
  std::vector<Cell> cells_;
  std::pmr::monotonic_buffer_resource texts_;
  std::size_t text_bytes_ = 0;
};

}  // namespace rlinsight
