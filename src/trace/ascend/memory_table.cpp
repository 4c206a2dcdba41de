#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/ascend_memory.h"

namespace rlinsight {
namespace {

// A spreadsheet shows an epoch time with six digits, "1.69512E+15", which is coarser than this.
constexpr Nanos kRoundedUnit = 100 * kSecond;
// Most blocks live for less than this, so times rounded to it cannot show what is live at the peak.
constexpr Nanos kUselessUnit = 1000 * kMicrosecond;

bool is_missing_value(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.size() > 4 || (cell[0] >= '0' && cell[0] <= '9')) return false;
  const std::string word = lowercase(cell);
  return word == "n/a" || word == "#n/a" || word == "na" || word == "nan" || word == "null" ||
         word == "none" || word == "-";
}

bool is_round(std::optional<Nanos> time, Nanos unit) { return time > 0 && time.value_or(0) % unit == 0; }
bool has_exponent(std::string_view cell) { return cell.find_first_of("eE") != std::string_view::npos; }

// Whether a spreadsheet has rounded the table's times. One round time can be chance, so the first 3 to 20
// must all be round: to a millisecond if written as "1.695120001234E+15", and otherwise to 100 s, as
// "1695120000000000" is.
bool starts_rounded(const InputFile& file, std::string_view known_key, MemoryTable::Column time) {
  constexpr int kLeastProof = 3;
  constexpr int kAmpleProof = 20;
  int round = 0;
  for (CsvReader reader(file.path, known_key); time.exists() && round < kAmpleProof && reader.next();) {
    const std::string_view cell = time.index < reader.cells().size() ? reader.cells()[time.index] : "";
    const auto value = reader.microseconds(cell);
    if (!value) continue;
    if (!is_round(value, has_exponent(cell) ? kUselessUnit : kRoundedUnit)) return false;
    ++round;
  }
  return round >= kLeastProof;
}

// The n of "NPU:n".
std::optional<std::int64_t> device_number(std::string_view cell) {
  return parse_integer(trimmed(cell.substr(cell.find(':') + 1)));
}

std::int64_t first_device(const InputFile& file, std::string_view known_key, MemoryTable::Column device) {
  for (CsvReader reader(file.path, known_key); device.exists() && reader.next();) {
    if (reader.cells().size() < reader.keys().size()) continue;
    if (const auto number = device_number(reader.cells()[device.index])) return *number;
  }
  return 0;
}

}  // namespace

MemoryTable::MemoryTable(const InputFile& file, std::string_view time_key)
    : file_(file), reader_(file.path, time_key), device_(column("devicetype")) {
  if (!device_.exists()) device_ = column("device");
  latest_device_.second = first_device(file, time_key, device_);
  all_rounded_ = starts_rounded(file, time_key, column(time_key));
}

MemoryTable::Column MemoryTable::column(std::string_view stem) const {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 7> kUnits{
      {{"", 1}, {"us", 1}, {"b", 1}, {"bytes", 1}, {"kb", kKibibyte}, {"mb", kMebibyte}, {"gb", kGibibyte}}};
  for (const auto& [suffix, unit] : kUnits) {
    const auto found = std::ranges::find(reader_.keys(), std::string(stem).append(suffix));
    if (found != reader_.keys().end())
      return {static_cast<std::size_t>(found - reader_.keys().begin()), unit};
  }
  return {};
}

// The profiler ends every line, but an editor need not end the last. What tells a cut from that is the last
// cell: it is only the beginning of what its column holds, as "NPU:" or the "NPU:1" below rows of "NPU:12".
bool MemoryTable::ends_inside_cell() const {
  if (reader_.line_end() != CsvReader::LineEnd::None) return false;
  if (reader_.in_quotes()) return true;
  const std::size_t last = reader_.keys().size() - 1;
  const std::string_view cell = reader_.cells()[last];
  if (reader_.cells().size() > last + 1 || std::ranges::count(last_cells_, cell) > 0) return false;
  if (device_.index == last && std::string_view("NPU:").starts_with(cell)) return true;
  return std::ranges::any_of(last_cells_, [&](const std::string& whole) { return whole.starts_with(cell); });
}

void MemoryTable::note_last_cell() {
  constexpr std::size_t kMostValues = 64;
  const std::string_view cell = reader_.cells()[reader_.keys().size() - 1];
  if (std::ranges::find(last_cells_, cell) != last_cells_.end()) return;
  if (last_cells_.size() == kMostValues) last_cells_.pop_back();
  last_cells_.emplace_back(cell);
}

bool MemoryTable::next() {
  while (reader_.next()) {
    bad_ = rounded_ = false;
    const auto cells = reader_.cells();
    const std::size_t columns = reader_.keys().size();
    // With cells too few or too many, none of them is sure to be in its column.
    if (cells.size() >= columns && std::ranges::all_of(cells.subspan(columns), &std::string_view::empty) &&
        !ends_inside_cell()) {
      note_last_cell();
      return true;
    }
    reject();
  }
  // The profiler writes no table without rows.
  const bool ends_in_header = last_cells_.empty() && reader_.line_end() == CsvReader::LineEnd::None;
  is_cut_ |= ends_in_header || reader_.line_end() == CsvReader::LineEnd::Half;
  return false;
}

void MemoryTable::reject() {
  if (reader_.line_end() == CsvReader::LineEnd::None && reader_.cells().size() <= reader_.keys().size()) {
    is_cut_ = true;
  } else if (bad_rows_++ == 0) {
    first_bad_line_ = reader_.line();
  }
}

std::optional<std::int64_t> MemoryTable::bytes(Column column) {
  if (is_missing_value(text(column))) return std::nullopt;
  const double value = reader_.number(text(column)).value_or(HUGE_VAL) * static_cast<double>(column.unit);
  if (std::abs(value) <= static_cast<double>(kLargestMemory)) return std::llround(value);
  bad_ = true;
  return std::nullopt;
}

std::optional<std::int64_t> MemoryTable::device() {
  const std::string_view cell = text(device_);
  if (cell == latest_device_.first && !cell.empty()) return latest_device_.second;
  const std::string name = lowercase(cell);
  if (name.starts_with("cpu") || name.starts_with("host")) return std::nullopt;
  // An empty cell in a table of one device can only mean that device.
  if (name.empty() || name == "npu") return latest_device_.second;
  const auto number = device_number(cell);
  bad_ |= !number;
  if (number) latest_device_ = {std::string(cell), *number};
  return number;
}

std::optional<Nanos> MemoryTable::time(Column column) {
  const std::string_view cell = text(column);
  if (is_missing_value(cell)) return std::nullopt;
  const auto value = reader_.microseconds(cell);
  bad_ |= !value;
  rounded_ |=
      all_rounded_ ? is_round(value, kUselessUnit) : is_round(value, kRoundedUnit) && has_exponent(cell);
  return value;
}

Diagnostics MemoryTable::losses() const {
  Diagnostics losses;
  if (bad_rows_ > 0) {
    losses.push_back(
        diagnose(problems::kBadRecord, file_.relative,
                 fmt::format("left out {} with a missing or impossible value, the first on line {}",
                             counted(bad_rows_, "row"), first_bad_line_),
                 bad_rows_));
  }
  if (reader_.over_limit())
    losses.push_back(diagnose(problems::kOverLimit, file_.relative, "it has a line of over 32 MiB"));
  if (reader_.damage() != StreamDamage::None) {
    losses.push_back(
        diagnose(reader_.damage() == StreamDamage::Cut ? problems::kCutFile : problems::kCorruptFile,
                 file_.relative, "its compressed data is damaged"));
  } else if (is_cut_) {
    losses.push_back(diagnose(problems::kCutFile, file_.relative,
                              fmt::format("it ends in the middle of line {}", reader_.line())));
  }
  return losses;
}

Diagnostic MemoryTable::refusal(std::string_view columns) const {
  if (file_.size == 0) return diagnose(problems::kEmptyFile, file_.relative, "the file is empty");
  return diagnose(problems::kForeignFile, file_.relative,
                  fmt::format("it has no header with the columns {}", columns));
}

Diagnostics read_memory_record(const InputFile& file, const std::function<void(const RecordRow&)>& visit) {
  MemoryTable table(file, "timestamp");
  const MemoryTable::Column component = table.column("component");
  const MemoryTable::TotalsColumns columns{table.column("timestamp"), table.column("totalallocated"),
                                           table.column("totalreserved")};
  if (!component.exists() || !columns.time.exists() || !columns.allocated.exists())
    return {table.refusal("Component, Timestamp(us) and Total Allocated(MB)")};
  while (table.next()) {
    // The other components are other pools, or sums of pools.
    const std::string_view pool = table.text(component);
    if (pool.empty()) table.reject();
    if (pool != "PTA" && (pool.size() != 3 || lowercase(pool) != "pta")) continue;
    const auto device = table.device();
    const AllocatorTotals totals = table.totals(columns);
    if (table.bad() || (device && !table.rounded() && !totals.is_level())) {
      table.reject();
    } else if (device) {
      visit({*device, totals, table.rounded()});
    }
  }
  return table.losses();
}

}  // namespace rlinsight
