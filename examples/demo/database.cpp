#include "database.h"

#include <sqlite3.h>

#include "files.h"
#include "rlinsight/base/error.h"

namespace rlinsight::demo {

Database::Database(const char* schema, std::string_view string_table)
    : connection_(nullptr, sqlite3_close), string_table_(string_table) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(":memory:", &opened);
  connection_.reset(opened);
  check(status);
  check(sqlite3_exec(opened, "BEGIN", nullptr, nullptr, nullptr));
  check(sqlite3_exec(opened, schema, nullptr, nullptr, nullptr));
}

void Database::insert(std::string_view table, std::initializer_list<Value> row) {
  sqlite3_stmt* statement = insertion(table, row.size());
  int column = 0;
  for (const Value& value : row) {
    ++column;
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(statement, column, *number));
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      check(
          sqlite3_bind_text(statement, column, text->data(), static_cast<int>(text->size()), SQLITE_STATIC));
    } else if (const auto* blob = std::get_if<Blob>(&value)) {
      check(sqlite3_bind_blob(statement, column, blob->bytes.data(), static_cast<int>(blob->bytes.size()),
                              SQLITE_STATIC));
    } else {
      check(sqlite3_bind_null(statement, column));
    }
  }
  check(sqlite3_step(statement));
  check(sqlite3_reset(statement));
}

std::int64_t Database::intern(std::string_view text) {
  if (const auto known = string_ids_.find(text); known != string_ids_.end()) return known->second;
  const auto id = static_cast<std::int64_t>(string_ids_.size());
  string_ids_.emplace(text, id);
  insert(string_table_, {id, text});
  return id;
}

void Database::save_as(const std::filesystem::path& path) {
  check(sqlite3_exec(connection_.get(), "COMMIT", nullptr, nullptr, nullptr));
  sqlite3_int64 size = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(sqlite3_serialize(connection_.get(), "main", &size, 0),
                                                     sqlite3_free);
  if (!bytes) check(SQLITE_NOMEM);
  save(path, {static_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)});
}

sqlite3_stmt* Database::insertion(std::string_view table, std::size_t columns) {
  if (const auto known = insertions_.find(table); known != insertions_.end()) return known->second.get();
  std::string sql = fmt::format("INSERT INTO {} VALUES (?", table);
  for (std::size_t i = 1; i < columns; ++i) sql += ",?";
  sql += ')';
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  insertions_.emplace(table, Statement(statement, sqlite3_finalize));
  return statement;
}

void Database::check(int status) {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  throw Error(fmt::format("Cannot build a database: {}", sqlite3_errstr(status)));
}

}  // namespace rlinsight::demo
