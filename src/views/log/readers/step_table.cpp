// A table with a row for each step. wandb exports a run's history with the keys as titles, and a chart with
// the titles "RUN - KEY", "RUN - KEY__MIN" and "RUN - KEY__MAX" for each of its runs.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "../problems.h"
#include "recorder.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/csv_reader.h"

namespace rlinsight::log_view {
namespace {

// As CsvReader spells titles. The framework's own count comes first, since wandb's may count calls.
constexpr std::array<std::string_view, 7> kStepColumns{
    "rolloutstep",       "trainglobalstep", "step", "trainingglobalstep",
    "trainerglobalstep", "globalstep",      "steps"};
constexpr std::size_t kMostRunsOfTable = 256;

struct TableColumn {
  std::size_t cell = 0;
  std::string key;
};

// By the name of the run, which is empty for a history.
std::map<std::string, std::vector<TableColumn>> columns_of(const CsvReader& table, std::size_t step) {
  std::map<std::string, std::vector<TableColumn>> runs;
  for (std::size_t cell = 0; cell < table.titles().size(); ++cell) {
    const std::string& title = table.titles()[cell];
    const std::string lower = lowercase(title);
    if (cell == step || lower.ends_with("__min") || lower.ends_with("__max")) continue;
    const std::size_t dash = title.rfind(" - ");
    const std::string key = dash == std::string::npos ? title : title.substr(dash + 3);
    if (!key.empty() && !key.starts_with('_'))
      runs[dash == std::string::npos ? "" : title.substr(0, dash)].push_back({cell, key});
  }
  return runs;
}

std::optional<std::size_t> column_called(const CsvReader& table, std::string_view key) {
  const auto found = std::ranges::find(table.keys(), key);
  return found == table.keys().end() ? std::nullopt
                                     : std::optional<std::size_t>(found - table.keys().begin());
}

bool is_blank_cell(std::string_view cell) {
  const std::string lower = lowercase(cell);
  return lower.empty() || lower == "nan" || lower == "none" || lower == "null" || lower == "n/a" ||
         lower == "-";
}

void read_row(const CsvReader& table, std::size_t step_cell, std::optional<std::size_t> clock_cell,
              const std::vector<TableColumn>& columns, Recorder& recorder) {
  const auto cell = [&](std::size_t index) {
    return index < table.cells().size() ? table.cells()[index] : "";
  };
  const bool is_short = table.cells().size() < table.titles().size() || table.in_quotes();
  if (is_short && table.line_end() != CsvReader::LineEnd::Whole) return recorder.note_unfinished();
  const auto step = table.number(cell(step_cell));
  const bool has_step = step && *step >= 0 && *step <= kLastStep && *step == std::floor(*step);
  recorder.set_place(table.line());
  bool has_begun = false;
  for (const auto& [index, key] : columns) {
    const auto value = table.number(cell(index));
    if (!value || !has_step) {
      // A row of sums has a word for its step.
      const bool is_lost = has_step ? !is_blank_cell(cell(index)) : value && cell(step_cell).empty();
      if (is_lost && recorder.is_needed(key)) recorder.count_damage(table.line());
      continue;
    }
    if (!std::exchange(has_begun, true))
      recorder.begin_record(std::llround(*step),
                            clock_cell ? table.number(cell(*clock_cell)).value_or(kNotLogged) : kNotLogged);
    recorder.add(key, *value);
  }
}

void read_rows(CsvReader& rows, std::size_t step, const LogSource& source, const TimerTable& table,
               LogFile& out) {
  const auto runs = columns_of(rows, step);
  if (runs.size() > kMostRunsOfTable)
    throw Error("it has the columns of more than 256 runs", problems::kLogOverLimit);
  const auto clock = runs.size() == 1 ? column_called(rows, "timestamp") : std::nullopt;
  std::vector<Recorder> recorders(runs.size(), Recorder(table));
  while (rows.next()) {
    auto recorder = recorders.begin();
    for (const auto& [name, columns] : runs) read_row(rows, step, clock, columns, *recorder++);
  }
  auto recorder = recorders.begin();
  for (const auto& [name, columns] : runs) {
    recorder->recording().label = name;
    (recorder++)->finish(source, rows.over_limit() ? StreamDamage::Corrupt : rows.damage(), out);
  }
}

}  // namespace

void read_table(const LogSource& source, const TimerTable& table, LogFile& out) {
  for (const std::string_view title : kStepColumns) {
    CsvReader rows(source.file.path, title);
    if (const auto step = column_called(rows, title)) return read_rows(rows, *step, source, table, out);
  }
  out.diagnostics.push_back(
      diagnose(problems::kNoStepColumn, source.file.relative, "it has timers, but no column of steps"));
}

}  // namespace rlinsight::log_view
