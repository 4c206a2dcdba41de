#include "rlinsight/io/database.h"

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <fstream>

#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

// Row n is (n, 'row n', NULL). They fill several batches.
constexpr std::int64_t kNumberedRows = 150'000;

// `table` declares the columns n, text and key, and `key` is an expression that rises with n.
std::filesystem::path numbered_rows(const testing::TempFolder& folder,
                                    const std::string& table = "(n, text, key)",
                                    const std::string& key = "n") {
  std::filesystem::path file = folder.path() / "rows.db";
  sqlite3* connection = nullptr;
  sqlite3_open(file.c_str(), &connection);
  const std::string sql =
      "CREATE TABLE t " + table + "; WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT " +
      std::to_string(kNumberedRows) + ") INSERT INTO t SELECT n, 'row ' || n, " + key + " FROM c";
  EXPECT_EQ(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(connection);
  return file;
}

// How many rows the scan gives. Each must be the next one.
std::int64_t rows_in_order(Database& database, unsigned jobs) {
  std::int64_t count = 0;
  std::int64_t wrong = 0;
  parallel_for(1, jobs, [&](std::size_t) {
    database.scan("t", {"n", "text", "absent"}, [&](Row row) {
      if (row.size() != 3 || row[0].integer != count || row[1].text != "row " + std::to_string(count) ||
          row[2].text)
        ++wrong;
      ++count;
    });
  });
  EXPECT_EQ(wrong, 0);
  return count;
}

}  // namespace

TEST(Database, GivesEveryRowInOrderInParallel) {
  const std::string keyed = "(n, text, key INTEGER PRIMARY KEY)";
  const std::vector<std::pair<std::string, std::string>> tables{
      {"(n, text, key)", "n"},
      {keyed, "n * n"},
      {keyed, "n + n / 30000 * 1000000000"},
      {keyed, "min(n, 60000) * 50 + n"},
      {keyed, "n - 70000"},
      {keyed, "9223372036854775807 - 150000 + n"},
      {"(n, text, key PRIMARY KEY) WITHOUT ROWID", "n"},
      {"(n, text, _ROWID_)", "n % 20000"},
      {"(n, text, key); CREATE INDEX by_text ON t (text, n)", "zeroblob(20)"}};
  for (const auto& [table, key] : tables) {
    SCOPED_TRACE(table + key);
    const testing::TempFolder folder;
    Database database(numbered_rows(folder, table, key));
    EXPECT_EQ(rows_in_order(database, 4), kNumberedRows);
    EXPECT_TRUE(database.diagnostics("rows.db").empty());
  }
}

TEST(Database, StopsAtADamagedPageAsOnePassDoesInParallelOrNot) {
  constexpr std::size_t kPage = 4096;
  const testing::TempFolder folder;
  const std::filesystem::path file = numbered_rows(folder);
  for (const std::uintmax_t tenths : {7, 5, 4, 3, 2, 1}) {
    const std::uintmax_t page = std::filesystem::file_size(file) / kPage * tenths / 10;
    std::fstream(file).seekp(static_cast<std::streamoff>(page * kPage)) << std::string(kPage, '\0');
    sqlite3* connection = nullptr;
    sqlite3_open(file.c_str(), &connection);
    std::int64_t readable = 0;
    const auto count = [](void* rows, int, char**, char**) {
      ++*static_cast<std::int64_t*>(rows);
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(connection, "SELECT n FROM t", count, &readable, nullptr), SQLITE_CORRUPT);
    sqlite3_close(connection);

    Database database(file);
    for (const unsigned jobs : {1U, 4U}) EXPECT_EQ(rows_in_order(database, jobs), readable);
    EXPECT_EQ(database.diagnostics("rows.db").size(), 1);
  }
}

TEST(Database, NoticesAPageThatWasWrittenOverAnEarlierOne) {
  constexpr std::streamoff kPage = 4096;
  const testing::TempFolder folder;
  const std::filesystem::path file = numbered_rows(folder);
  std::fstream bytes(file);
  std::string page(kPage, '\0');
  // One of these holds the row at which the first connection's share ends.
  for (std::streamoff source = 218; source < 230; ++source) {
    bytes.seekg(source * kPage).read(page.data(), kPage);
    bytes.seekp(130 * kPage).write(page.data(), kPage).flush();
    Database database(file);
    database.scan("t", {"n", "n", "n"}, [](Row) {});
    EXPECT_EQ(database.diagnostics("rows.db").size(), 1) << source;
  }
}

TEST(Database, PassesOnAnErrorOfTheVisitorInParallel) {
  const testing::TempFolder folder;
  Database database(numbered_rows(folder));
  const auto scan = [&](std::size_t) {
    database.scan("t", {"n", "text", "absent"}, [](Row) { throw Error("too many names"); });
  };
  EXPECT_THROW(parallel_for(1, 2, scan), Error);
}

}  // namespace rlinsight
