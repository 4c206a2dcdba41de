#pragma once

#include <sqlite3.h>

#include <string>

#include "rlinsight/io/database.h"

namespace rlinsight {

// Some rows of a query. They do not point into SQLite's memory, so it can go on while they are visited. They
// are packed, since they move from one core's cache to another's, and each batch has cache lines of its own.
class alignas(128) RowBatch {
 public:
  void clear();
  // Copies the first `columns` cells of the row on which the statement stands.
  void add(sqlite3_stmt* statement, int columns);
  [[nodiscard]] bool is_full() const {
    return kinds_.size() >= kMostCells || texts_.size() >= kMostTextBytes;
  }
  void for_each(const std::function<void(Row)>& visit) const;

 private:
  // Enough to outweigh starting a thread.
  static constexpr std::size_t kMostCells = 64'000;
  static constexpr std::size_t kMostTextBytes = std::size_t{512} << 10U;

  enum class Kind : std::uint8_t { Null, Integer, Text };

  std::size_t columns_ = 0;
  std::vector<Kind> kinds_;
  std::vector<std::int64_t> values_;  // of a text, its length
  std::string texts_;                 // each ends with a zero byte
};

}  // namespace rlinsight
