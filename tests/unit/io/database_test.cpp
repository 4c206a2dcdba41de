#include "rlinsight/io/database.h"

#include <gtest/gtest.h>
#include <sqlite3.h>

#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

// Row n is (n, 'row n', NULL). They fill several batches.
constexpr std::int64_t kNumberedRows = 50'000;

std::filesystem::path numbered_rows(const testing::TempFolder& folder) {
  std::filesystem::path file = folder.path() / "rows.db";
  sqlite3* connection = nullptr;
  sqlite3_open(file.c_str(), &connection);
  const std::string sql =
      "CREATE TABLE t AS WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT " +
      std::to_string(kNumberedRows) + ") SELECT n, 'row ' || n AS text FROM c";
  EXPECT_EQ(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(connection);
  return file;
}

}  // namespace

TEST(Database, GivesEveryRowInOrderInParallelOrNot) {
  const testing::TempFolder folder;
  Database database(numbered_rows(folder));
  for (const unsigned jobs : {1U, 2U}) {
    std::int64_t in_order = 0;
    parallel_for(1, jobs, [&](std::size_t) {
      database.scan("t", {"n", "text", "absent"}, [&](Row row) {
        if (row[0].integer == in_order && row[1].text == "row " + std::to_string(in_order) && !row[2].text)
          ++in_order;
      });
    });
    EXPECT_EQ(in_order, kNumberedRows);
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
