#pragma once

#include <sqlite3.h>

#include <memory_resource>

#include "rlinsight/io/database.h"

namespace rlinsight {

// Some rows of a query. They do not point into SQLite's memory, so it can go on while they are visited.
class RowBatch {
 public:
  // Replaces them with the next ones. Returns SQLite's status, which is SQLITE_ROW if more may follow.
  int read(sqlite3_stmt* statement);
  void for_each(const std::function<void(Row)>& visit) const;

 private:
  void read_cell(sqlite3_value* value, Cell& cell);

  std::size_t columns_ = 0;
  std::vector<Cell> cells_;
  std::pmr::monotonic_buffer_resource texts_;
  std::size_t text_bytes_ = 0;
};

}  // namespace rlinsight
