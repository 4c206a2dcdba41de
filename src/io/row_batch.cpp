#include "row_batch.h"

#include <cstring>

#include "rlinsight/base/text.h"

namespace rlinsight {

void RowBatch::clear() {
  cells_.clear();
  texts_.release();
  text_bytes_ = 0;
}

void RowBatch::add(sqlite3_stmt* statement, int columns) {
  columns_ = static_cast<std::size_t>(columns);
  for (int column = 0; column < columns; ++column)
    read_cell(sqlite3_column_value(statement, column), cells_.emplace_back());
}

void RowBatch::for_each(const std::function<void(Row)>& visit) const {
  for (std::size_t first = 0; first < cells_.size(); first += columns_)
    visit(Row(cells_).subspan(first, columns_));
}

// Fills the cell in place. Returning one, to be copied, stalls the processor for as long as SQLite takes.
void RowBatch::read_cell(sqlite3_value* value, Cell& cell) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
    cell.integer.emplace(sqlite3_value_int64(value));
  } else if (const auto* const bytes = type == SQLITE_NULL ? nullptr : sqlite3_value_text(value)) {
    const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
    auto* const copy = static_cast<char*>(texts_.allocate(size + 1, 1));
    std::memcpy(copy, bytes, size);
    text_bytes_ += size;
    cell.integer = parse_integer(cell.text.emplace(copy, size));
  }
}

}  // namespace rlinsight
