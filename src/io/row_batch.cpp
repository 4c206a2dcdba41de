#include "row_batch.h"

#include "rlinsight/base/text.h"

namespace rlinsight {

void RowBatch::clear() {
  kinds_.clear();
  values_.clear();
  texts_.clear();
}

void RowBatch::add(sqlite3_stmt* statement, int columns) {
  columns_ = static_cast<std::size_t>(columns);
  for (int column = 0; column < columns; ++column) {
    sqlite3_value* const value = sqlite3_column_value(statement, column);
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
      kinds_.push_back(Kind::Integer);
      values_.push_back(sqlite3_value_int64(value));
    } else if (const auto* const bytes = type == SQLITE_NULL ? nullptr : sqlite3_value_text(value)) {
      const int size = sqlite3_value_bytes(value);
      kinds_.push_back(Kind::Text);
      values_.push_back(size);
      texts_.append(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)).push_back('\0');
    } else {
      kinds_.push_back(Kind::Null);
    }
  }
}

void RowBatch::for_each(const std::function<void(Row)>& visit) const {
  std::vector<Cell> row(columns_);
  auto value = values_.begin();
  const char* text = texts_.data();
  for (auto kind = kinds_.begin(); kind != kinds_.end(); visit(row)) {
    // Cells are filled in place. Copying one stalls the processor for as long as SQLite takes to read it.
    for (Cell& cell : row) {
      cell.integer.reset();
      cell.text.reset();
      if (*kind == Kind::Integer) cell.integer.emplace(*value++);
      if (*kind++ != Kind::Text) continue;
      cell.integer = parse_integer(cell.text.emplace(text, static_cast<std::size_t>(*value)));
      text += *value++ + 1;
    }
  }
}

}  // namespace rlinsight
