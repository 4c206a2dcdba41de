#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rlinsight/base/diagnostics.h"

namespace rlinsight {

// One value of a table's row. Text that spells an integer is both.
struct Cell {
  std::optional<std::int64_t> integer;
  std::optional<std::string_view> text;
};
using Row = std::span<const Cell>;

// An SQLite file, opened so that nothing is ever written to it or beside it.
class Database {
 public:
  explicit Database(const std::filesystem::path& file);  // throws Error
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  [[nodiscard]] bool has_table(std::string_view table) const;

  // Visits every row in one pass. Profilers leave out empty tables and move columns between versions, so a
  // missing table has no rows and a missing column is null. Damage ends the table early, not the program.
  // `visit` may run on another thread, and must not use the database.
  void scan(std::string_view table, const std::vector<std::string_view>& columns,
            const std::function<void(Row)>& visit);

  // Says what the scans so far could not read.
  [[nodiscard]] Diagnostics diagnostics(std::string_view file) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

inline bool is_database(std::string_view head) { return head.starts_with("SQLite format 3"); }

}  // namespace rlinsight
