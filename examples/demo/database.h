#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace rlinsight::demo {

// An SQLite file under construction, in memory.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::nullptr_t, std::int64_t, std::string_view, Blob>;

  // `string_table` is the schema's table of (id, value) that intern() fills.
  Database(const char* schema, std::string_view string_table);

  void insert(std::string_view table, std::initializer_list<Value> row);
  std::int64_t intern(std::string_view text);
  void save_as(const std::filesystem::path& path);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  sqlite3_stmt* insertion(std::string_view table, std::size_t columns);
  static void check(int status);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>> insertions_;
  std::string string_table_;
  std::map<std::string, std::int64_t, std::less<>> string_ids_;
};

}  // namespace rlinsight::demo
