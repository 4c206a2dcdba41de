// Feeds an Nsight Systems export, in SQLite or JSON lines, to NsightRows.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "format.h"
#include "nsight_rows.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/capture_names.h"

namespace rlinsight {
namespace {

void read_nsight_database(const InputFile& file, NsightRows& rows, TraceBuilder& builder) {
  Database database(file.path);
  for (const NsightTable& table : rows.tables()) database.scan(table.name, table.columns, table.add);
  builder.add(database.diagnostics(file.relative));
}

// False if the line is not a row.
bool read_nsight_line(std::string_view line, NsightRows& rows) {
  const auto name = find_member(line, "\"table\"");
  if (!name || !line.ends_with('}')) return false;
  const auto table = std::ranges::find(rows.tables(), name->raw, &NsightTable::name);
  if (table == rows.tables().end()) return true;

  std::array<Cell, NsightTable::kMostColumns> cells;
  std::array<std::string, NsightTable::kMostColumns> texts;
  const bool whole = JsonScanner(line).members([&](std::string_view key, const JsonValue& value) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(table->columns, key) - table->columns.begin());
    if (column == table->columns.size()) return;
    cells.at(column).integer = parse_integer(value.raw);
    if (value.is_string) cells.at(column).text = texts.at(column) = decode_json_string(value.raw);
  });
  if (whole) table->add(Row(cells).first(table->columns.size()));
  return whole;
}

void read_nsight_lines(const InputFile& file, NsightRows& rows, TraceBuilder& builder) {
  TextWindow window(file.path);
  std::uint64_t lines = 0;
  std::uint64_t bad_lines = 0;
  std::uint64_t first_bad = 0;
  for (std::string_view line; next_line(window, line);) {
    ++lines;
    if (trimmed(line).empty() || read_nsight_line(trimmed(line), rows)) continue;
    if (bad_lines++ == 0) first_bad = lines;
  }
  const bool last_is_bad = bad_lines == 1 && first_bad == lines;
  if (window.over_limit()) {
    builder.add(diagnose(problems::kOverLimit, file.relative,
                         fmt::format("reading stopped at line {}, which is longer than {} MiB", lines + 1,
                                     kMaxRecordBytes >> 20U)));
  } else if (window.damage() == StreamDamage::Corrupt) {
    builder.add(diagnose(problems::kCorruptFile, file.relative,
                         fmt::format("the data is corrupt by line {}", lines)));
  } else if (window.damage() == StreamDamage::Cut || last_is_bad) {
    builder.add(
        diagnose(problems::kCutFile, file.relative, fmt::format("the export is cut off in line {}", lines)));
  }
  if (bad_lines > 0 && !last_is_bad) {
    builder.add(diagnose(
        problems::kBadRecord, file.relative,
        fmt::format("{} cannot be read, first line {}", counted(bad_lines, "line"), first_bad), bad_lines));
  }
}

}  // namespace

Trace parse_nsight(const InputFile& file, const ParseOptions& options) {
  TraceBuilder builder(file.relative, options);
  builder.trace().origin = origin_in_names(file.path, file.relative);
  builder.trace().role = role_in_names(file.path, {}, options.stages);
  NsightRows rows(builder);
  if (is_database(read_head(file.path, 16))) {
    read_nsight_database(file, rows, builder);
  } else {
    read_nsight_lines(file, rows, builder);
  }
  rows.finish();
  return builder.finish();
}

}  // namespace rlinsight
