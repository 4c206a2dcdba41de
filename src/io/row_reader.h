#pragma once

#include <sqlite3.h>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "rlinsight/io/database.h"

namespace rlinsight {

// What SQLite calls a row's number, unless the table has a column of this name.
inline constexpr std::string_view kRowId = "_rowid_";

// Runs queries on one SQLite file, and visits their rows in order. Spare threads read ahead meanwhile.
class RowReader {
 public:
  RowReader() = default;
  explicit RowReader(std::string uri) : uri_(std::move(uri)) {}

  // Both return false if rows were lost.
  bool query(const std::string& sql, const std::function<void(Row)>& visit);
  // Several connections share a large table, by the numbers of its rows.
  bool scan(std::string_view table, std::string_view columns, bool may_have_row_ids,
            const std::function<void(Row)>& visit);

  [[nodiscard]] std::string last_error() { return sqlite3_errmsg(connection(0)); }

  // With more, the thread that visits the rows cannot keep up.
  static constexpr std::size_t kConnections = 4;
  // Opens it on first use. Only one thread at a time may use each.
  sqlite3* connection(std::size_t index);

 private:
  struct Close {
    void operator()(sqlite3* connection) const { sqlite3_close(connection); }
  };

  std::string uri_;
  std::array<std::unique_ptr<sqlite3, Close>, kConnections> connections_;
};

}  // namespace rlinsight
