#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/csv_reader.h"
#include "rlinsight/io/file_tree.h"
#include "rlinsight/trace/trace.h"

// The tables in which a text export of Ascend has its allocations, operator_memory.csv and memory_record.csv.
namespace rlinsight {

inline constexpr std::string_view kOperatorTable = "operator_memory";
inline constexpr std::string_view kRecordTable = "memory_record";

// Which of the two tables such a name suggests; empty if neither.
std::string_view memory_table_in_name(std::string_view name);

// The folder whose name and side files describe an Ascend file's capture.
std::filesystem::path ascend_folder_of(const InputFile& file);

// The *_ascend_pt folders that have one of the tables, by their relative paths.
std::set<std::string> folders_with_memory_tables(const FileTree& tree);

// Parses a trace_view.json with its operators' stacks. Throws Error.
Trace read_operator_stacks(const InputFile& file, const StageTable& stages);

// The allocator's totals at some moment.
struct AllocatorTotals {
  std::optional<Nanos> time;
  std::optional<std::int64_t> allocated;
  std::optional<std::int64_t> reserved;

  // Whether it can be a point of a curve.
  [[nodiscard]] bool is_level() const {
    return is_time(time) && is_size(allocated) && is_size(reserved.value_or(0));
  }
};

// The rows of one table. Columns are found by title, since they differ between versions. A cell that cannot
// be read marks its row as bad.
class MemoryTable {
 public:
  struct Column {
    std::size_t index = std::numeric_limits<std::size_t>::max();
    std::int64_t unit = 1;  // bytes

    [[nodiscard]] bool exists() const { return index != std::numeric_limits<std::size_t>::max(); }
  };

  struct TotalsColumns {
    Column time;
    Column allocated;
    Column reserved;
  };

  // `time_key` is a column of times that the header must have. Throws Error if the file cannot be opened.
  MemoryTable(const InputFile& file, std::string_view time_key);

  // "size" finds "Size(KB)".
  [[nodiscard]] Column column(std::string_view stem) const;

  bool next();
  [[nodiscard]] std::string_view text(Column column) const {
    return column.exists() ? reader_.cells()[column.index] : "";
  }
  std::optional<std::int64_t> bytes(Column column);
  AllocatorTotals totals(const TotalsColumns& columns) {
    return {time(columns.time), bytes(columns.allocated), bytes(columns.reserved)};
  }
  // Nothing for the host's memory.
  std::optional<std::int64_t> device();

  [[nodiscard]] bool bad() const { return bad_; }
  // A spreadsheet has rounded the row's times beyond use.
  [[nodiscard]] bool rounded() const { return rounded_; }
  void reject();

  // After the last row. Empty if the table was whole.
  [[nodiscard]] Diagnostics losses() const;
  // For a table that lacks these columns.
  [[nodiscard]] Diagnostic refusal(std::string_view columns) const;

 private:
  std::optional<Nanos> time(Column column);
  [[nodiscard]] bool ends_inside_cell() const;
  void note_last_cell();

  const InputFile& file_;
  CsvReader reader_;
  Column device_;
  std::pair<std::string, std::int64_t> latest_device_;
  std::vector<std::string> last_cells_;  // distinct values of the last column, and at its end the latest
  bool is_cut_ = false;
  bool all_rounded_ = false;
  bool bad_ = false;
  bool rounded_ = false;
  std::uint64_t bad_rows_ = 0;
  std::uint64_t first_bad_line_ = 0;
};

struct RecordRow {
  std::int64_t device = 0;
  AllocatorTotals totals;
  bool rounded = false;  // as in MemoryTable; otherwise the totals are a level
};

// Visits the rows of memory_record.csv that are about the framework's allocator on a device, and returns what
// was lost. Throws Error if the file cannot be opened.
Diagnostics read_memory_record(const InputFile& file, const std::function<void(const RecordRow&)>& visit);

}  // namespace rlinsight
