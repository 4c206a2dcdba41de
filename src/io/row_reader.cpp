#include "row_reader.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "rlinsight/base/parallel.h"
#include "row_batch.h"

namespace rlinsight {
namespace {

constexpr std::int64_t kLastRowId = std::numeric_limits<std::int64_t>::max();

// A place in the rows of a query. If they are numbered, the last column has each one's number.
class RowCursor {
 public:
  RowCursor() = default;
  RowCursor(sqlite3* connection, const std::string& sql, bool is_numbered) : is_numbered_(is_numbered) {
    sqlite3_stmt* statement = nullptr;
    status_ = sqlite3_prepare_v2(connection, sql.c_str(), -1, &statement, nullptr);
    statement_.reset(statement);
    if (is_prepared()) step();
  }

  [[nodiscard]] bool is_prepared() const { return statement_ != nullptr; }
  [[nodiscard]] int status() const { return status_; }
  // Of the next row, if there is one. Rows that are not numbered all have 0.
  [[nodiscard]] std::optional<std::int64_t> row_id() const {
    return status_ == SQLITE_ROW ? std::optional(row_id_) : std::nullopt;
  }

  // Whether a row's number was not above that of the row before it, which only damage can cause.
  [[nodiscard]] bool went_back() const { return went_back_; }
  [[nodiscard]] bool left_gaps() const { return left_gaps_; }

  // Returns how many rows it read.
  std::int64_t read(RowBatch& batch, std::int64_t last_row_id) {
    std::int64_t rows = 0;
    const int columns = sqlite3_column_count(statement_.get()) - (is_numbered_ ? 1 : 0);
    for (batch.clear(); status_ == SQLITE_ROW && row_id_ <= last_row_id && !batch.is_full(); ++rows) {
      batch.add(statement_.get(), columns);
      const std::int64_t previous = row_id_;
      step();
      if (status_ != SQLITE_ROW || !is_numbered_) continue;
      went_back_ = went_back_ || row_id_ <= previous;
      left_gaps_ = left_gaps_ || went_back_ || row_id_ - 1 > previous;
    }
    return rows;
  }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };

  void step() {
    status_ = sqlite3_step(statement_.get());
    if (status_ != SQLITE_ROW || !is_numbered_) return;
    row_id_ = sqlite3_value_int64(
        sqlite3_column_value(statement_.get(), sqlite3_column_count(statement_.get()) - 1));
  }

  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  bool is_numbered_ = false;
  int status_ = SQLITE_ERROR;
  std::int64_t row_id_ = 0;
  bool went_back_ = false;
  bool left_gaps_ = false;
};

// What one connection reads in a round. Like a batch, it has cache lines of its own.
struct alignas(128) Stretch {
  std::size_t connection = 0;
  RowCursor cursor;
  std::optional<std::int64_t> first_row_id;
  std::int64_t rows = 0;
};

struct QueryOutcome {
  bool is_whole = true;
  std::int64_t rows = 0;
  // A page that was written over an earlier one also leaves a gap in the numbers. If a stretch ends in such a
  // page, the next one skips the rows between the two places.
  bool may_have_skipped = false;
};

// Reads a query in rounds, and visits each round's rows during the next. The first stretch of a round goes
// on where the previous round ended, and each other one seeks the place where the one before it should end.
// It counts only if that one did end at its first row. So damage ends the rows where it ends a single pass.
class QueryRun {
 public:
  QueryRun(RowReader& reader, const std::string& sql, RowCursor cursor) : reader_(reader), sql_(sql) {
    for (std::size_t index = 0; index < stretches_.size(); ++index) stretches_[index].connection = index;
    stretches_.front().cursor = std::move(cursor);
  }

  QueryOutcome run(const std::function<void(Row)>& visit) {
    read_stretch(0, 0, true);
    for (end_round(1); const auto from = stretches_.front().cursor.row_id();) {
      const std::size_t count = width_ > 0 ? stretches_.size() : 1;
      parallel_for_on_spare_threads(count + 1, [&](std::size_t task) {
        if (task == 0) return visit_ready(visit);
        read_stretch(task - 1, *from + width_ * static_cast<std::int64_t>(task - 1), task == count);
      });
      end_round(count);
    }
    visit_ready(visit);
    if (stretches_.front().cursor.status() == SQLITE_NOMEM) throw std::bad_alloc();
    outcome_.is_whole &= stretches_.front().cursor.status() == SQLITE_DONE;
    return outcome_;
  }

 private:
  using Batches = std::array<RowBatch, RowReader::kConnections>;

  void read_stretch(std::size_t index, std::int64_t from, bool is_last) {
    Stretch& stretch = stretches_[index];
    if (index > 0) {
      stretch.cursor = RowCursor(reader_.connection(stretch.connection),
                                 fmt::format("{} WHERE {} >= {}", sql_, kRowId, from), true);
    }
    stretch.first_row_id = stretch.cursor.row_id();
    stretch.rows = stretch.cursor.read((*next_)[index], is_last ? kLastRowId : from + width_ - 1);
  }

  void end_round(std::size_t count) {
    std::size_t last = 0;
    while (last + 1 < count && stretches_[last + 1].first_row_id &&
           stretches_[last + 1].first_row_id == stretches_[last].cursor.row_id())
      ++last;
    ready_count_ = last + 1;
    for (std::size_t index = 0; index <= last; ++index) {
      outcome_.rows += stretches_[index].rows;
      outcome_.is_whole &= !stretches_[index].cursor.went_back();
      outcome_.may_have_skipped |= index < last && stretches_[index].cursor.left_gaps();
    }
    std::swap(ready_, next_);
    std::swap(stretches_.front(), stretches_[last]);
    // That stretch filled its batch. The next are shorter, in case their rows lie closer together.
    const std::int64_t first = stretches_.front().first_row_id.value_or(0);
    const std::int64_t end = stretches_.front().cursor.row_id().value_or(0);
    width_ = 0 <= first && first < end && end < kLastRowId / 4 ? (end - first) / 8 * 7 : 0;
  }

  void visit_ready(const std::function<void(Row)>& visit) const {
    for (std::size_t index = 0; index < ready_count_; ++index) (*ready_)[index].for_each(visit);
  }

  RowReader& reader_;
  const std::string& sql_;
  std::array<Stretch, RowReader::kConnections> stretches_;
  std::int64_t width_ = 0;  // of a stretch, in row numbers; 0 for one stretch in a round
  std::array<Batches, 2> batches_;
  Batches* ready_ = &batches_.front();
  Batches* next_ = &batches_.back();
  std::size_t ready_count_ = 0;
  QueryOutcome outcome_;
};

}  // namespace

sqlite3* RowReader::connection(std::size_t index) {
  if (connections_[index]) return connections_[index].get();
  sqlite3* opened = nullptr;
  sqlite3_open_v2(uri_.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                  nullptr);
  if (opened == nullptr) throw std::bad_alloc();
  connections_[index].reset(opened);
  // Despite its name, this only makes SQLite read the pages that a cut file still has.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  // A scan needs no page twice.
  sqlite3_exec(opened, "PRAGMA cache_size = 32", nullptr, nullptr, nullptr);
  return opened;
}

bool RowReader::query(const std::string& sql, const std::function<void(Row)>& visit) {
  return QueryRun(*this, sql, RowCursor(connection(0), sql, false)).run(visit).is_whole;
}

bool RowReader::scan(std::string_view table, std::string_view columns, bool may_have_row_ids,
                     const std::function<void(Row)>& visit) {
  // An index would give the rows in another order.
  const std::string numbered = fmt::format("SELECT {}, {} FROM \"{}\" NOT INDEXED", columns, kRowId, table);
  RowCursor cursor = may_have_row_ids ? RowCursor(connection(0), numbered, true) : RowCursor();
  if (!cursor.is_prepared()) return query(fmt::format("SELECT {} FROM \"{}\"", columns, table), visit);
  const QueryOutcome outcome = QueryRun(*this, numbered, std::move(cursor)).run(visit);
  if (!outcome.is_whole || !outcome.may_have_skipped) return outcome.is_whole;
  std::optional<std::int64_t> rows;
  query(fmt::format("SELECT count(*) FROM \"{}\" NOT INDEXED", table),
        [&](Row row) { rows = row[0].integer; });
  return rows == outcome.rows;
}

}  // namespace rlinsight
