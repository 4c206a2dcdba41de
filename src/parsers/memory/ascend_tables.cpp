// operator_memory.csv and memory_record.csv. Columns are found by title, since they differ between versions.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "readers.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/problems/memory.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/csv_reader.h"

namespace rlinsight::device_memory {
namespace {

// A spreadsheet shows an epoch time with six digits, "1.69512E+15", which is coarser than this.
constexpr Nanos kRoundedUnit = 100 * kSecond;
// Most blocks live for less than this, so such times no longer say what is live at the peak.
constexpr Nanos kUselessUnit = 1000 * kMicrosecond;

struct Column {
  std::size_t index = std::numeric_limits<std::size_t>::max();
  std::int64_t unit = 1;  // bytes

  [[nodiscard]] bool exists() const { return index != Column().index; }
};

struct TotalsColumns {
  Column time;
  Column allocated;
  Column reserved;
};

bool means_nothing(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.size() > 4 || (cell[0] >= '0' && cell[0] <= '9')) return false;
  const std::string word = lowercase(cell);
  return word == "n/a" || word == "#n/a" || word == "na" || word == "nan" || word == "null" ||
         word == "none" || word == "-";
}

bool is_round(std::optional<Nanos> time, Nanos unit) { return time > 0 && time.value_or(0) % unit == 0; }
bool has_exponent(std::string_view cell) { return cell.find_first_of("eE") != std::string_view::npos; }

// One round time can be chance, but not all of the first ones. A wide column keeps more digits before the
// exponent, and a rounded time can be written out again in full.
bool starts_rounded(const InputFile& file, std::string_view known_key, Column time) {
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

std::int64_t first_device(const InputFile& file, std::string_view known_key, Column device) {
  for (CsvReader reader(file.path, known_key); device.exists() && reader.next();) {
    if (reader.cells().size() < reader.keys().size()) continue;
    if (const auto number = device_number(reader.cells()[device.index])) return *number;
  }
  return 0;
}

// The rows of one table. A cell that cannot be read marks its row as bad.
class Table {
 public:
  Table(const InputFile& file, std::string_view known_key)
      : file_(file), reader_(file.path, known_key), device_(column("devicetype")) {
    if (!device_.exists()) device_ = column("device");
    latest_device_.second = first_device(file, known_key, device_);
    all_rounded_ = starts_rounded(file, known_key, column(known_key));
  }

  [[nodiscard]] Column column(std::string_view stem) const {
    constexpr std::array<std::pair<std::string_view, std::int64_t>, 7> kUnits{{{"", 1},
                                                                               {"us", 1},
                                                                               {"b", 1},
                                                                               {"bytes", 1},
                                                                               {"kb", kKibibyte},
                                                                               {"mb", kMebibyte},
                                                                               {"gb", kGibibyte}}};
    for (const auto& [suffix, unit] : kUnits) {
      const auto found = std::ranges::find(reader_.keys(), std::string(stem).append(suffix));
      if (found != reader_.keys().end())
        return {static_cast<std::size_t>(found - reader_.keys().begin()), unit};
    }
    return {};
  }

  bool next() {
    while (reader_.next()) {
      bad_ = rounded_ = false;
      const auto cells = reader_.cells();
      const std::size_t columns = reader_.keys().size();
      // With cells too few or too many, none of them is sure to be in its column.
      if (cells.size() >= columns && std::ranges::all_of(cells.subspan(columns), &std::string_view::empty))
        return true;
      reject();
    }
    return false;
  }

  [[nodiscard]] std::string_view text(Column column) const {
    return column.exists() ? reader_.cells()[column.index] : "";
  }

  std::optional<std::int64_t> bytes(Column column) {
    if (means_nothing(text(column))) return std::nullopt;
    const double value = reader_.number(text(column)).value_or(HUGE_VAL) * static_cast<double>(column.unit);
    if (std::abs(value) <= static_cast<double>(kLargestMemory)) return std::llround(value);
    bad_ = true;
    return std::nullopt;
  }

  Totals totals(const TotalsColumns& columns) {
    return {time(columns.time), bytes(columns.allocated), bytes(columns.reserved)};
  }

  // Nothing for the host's memory.
  std::optional<std::int64_t> device() {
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

  [[nodiscard]] bool bad() const { return bad_; }
  [[nodiscard]] bool rounded() const { return rounded_; }
  void reject() {
    if (bad_rows_++ == 0) first_bad_line_ = reader_.line();
  }

  // Returns whether the table was whole.
  bool report(Recorder& recorder) const {
    recorder.add_bad_records(file_.relative, bad_rows_, "row",
                             fmt::format(", the first on line {}", first_bad_line_));
    if (reader_.over_limit())
      recorder.add(diagnose(problems::kOverLimit, file_.relative, "it has a line of over 32 MiB"));
    if (reader_.damage() != StreamDamage::None) {
      recorder.add(
          diagnose(reader_.damage() == StreamDamage::Cut ? problems::kCutFile : problems::kCorruptFile,
                   file_.relative, "its compressed data is damaged"));
    }
    return bad_rows_ == 0 && !reader_.over_limit() && reader_.damage() == StreamDamage::None;
  }

 private:
  std::optional<Nanos> time(Column column) {
    const std::string_view cell = text(column);
    if (means_nothing(cell)) return std::nullopt;
    const auto value = reader_.microseconds(cell);
    bad_ |= !value;
    rounded_ |=
        all_rounded_ ? is_round(value, kUselessUnit) : is_round(value, kRoundedUnit) && has_exponent(cell);
    return value;
  }

  const InputFile& file_;
  CsvReader reader_;
  Column device_;
  std::pair<std::string, std::int64_t> latest_device_;
  bool all_rounded_ = false;
  bool bad_ = false;
  bool rounded_ = false;
  std::uint64_t bad_rows_ = 0;
  std::uint64_t first_bad_line_ = 0;
};

// The levels of rows whose times are of no use, in the order of the file.
struct RoundedRows {
  std::map<std::int64_t, std::vector<MemoryLevel>> levels;
  std::uint64_t count = 0;

  void add(std::int64_t device, const Totals& totals) {
    ++count;
    if (!is_size(totals.allocated) || !is_time(totals.time)) return;
    std::vector<MemoryLevel>& own = levels[device];
    own.push_back({own.empty() ? totals.time.value_or(0) : own.back().time + kMicrosecond,
                   totals.allocated.value_or(0), totals.reserved.value_or(0)});
  }
};

// A level that is above the whole curve is the peak, even if nobody knows when. It goes after the curve's
// end. Returns whether there was one.
bool add_untimed_peak(const std::vector<MemoryLevel>& untimed, std::vector<MemoryLevel>& curve) {
  const auto highest = [](const auto& levels) {
    return std::ranges::max(levels, {}, &MemoryLevel::allocated);
  };
  const MemoryLevel peak = highest(untimed);
  // A spreadsheet rounds sizes too.
  if (peak.allocated < highest(curve).allocated + kMebibyte) return false;
  std::ranges::stable_sort(curve, {}, &MemoryLevel::time);
  const MemoryLevel last = curve.back();
  curve.push_back({last.time + 1, peak.allocated, peak.reserved});
  curve.push_back({last.time + 2, last.allocated, last.reserved});
  return true;
}

class TablesParser {
 public:
  TablesParser(const MemorySource& source, Recorder& recorder)
      : source_(source), recorder_(recorder), ledger_(recorder) {}

  void parse() {
    if (source_.record_table && !attempt(*source_.record_table, &TablesParser::read_record))
      ledger_.distrust_record();
    if (source_.operator_table) attempt(*source_.operator_table, &TablesParser::read_operators);
    settle_rounded_rows();
    if (!source_.operator_table && !recorder_.devices().empty()) {
      recorder_.add(diagnose(problems::kNoAllocations, recorder_.trace().file,
                             "it has no operator_memory.csv beside it, so who holds the memory is unknown"));
    }
  }

 private:
  // One table is of use without the other. Returns whether this one was whole.
  bool attempt(const InputFile& file, bool (TablesParser::*read)(const InputFile&)) {
    try {
      return (this->*read)(file);
    } catch (const Error& error) {
      recorder_.add(diagnose(problems::kUnreadable, file.relative, error));
      return false;
    }
  }

  bool refuse(const InputFile& file, std::string_view columns) {
    recorder_.add(file.size == 0 ? diagnose(problems::kEmptyFile, file.relative, "the file is empty")
                                 : diagnose(problems::kForeignFile, file.relative,
                                            fmt::format("it has no header with the columns {}", columns)));
    return false;
  }

  bool read_record(const InputFile& file) {
    Table table(file, "timestamp");
    const Column component = table.column("component");
    const TotalsColumns columns{table.column("timestamp"), table.column("totalallocated"),
                                table.column("totalreserved")};
    if (!component.exists() || !columns.time.exists() || !columns.allocated.exists())
      return refuse(file, "Component, Timestamp(us) and Total Allocated(MB)");
    while (table.next()) {
      // The other components are other pools, or sums of pools.
      const std::string_view pool = table.text(component);
      if (pool.empty()) table.reject();
      if (pool != "PTA" && (pool.size() != 3 || lowercase(pool) != "pta")) continue;
      const auto device = table.device();
      const Totals totals = table.totals(columns);
      if (device && table.rounded() && !table.bad()) {
        rounded_record_.add(*device, totals);
      } else if (table.bad() || (device && !ledger_.add_record(*device, totals))) {
        table.reject();
      }
    }
    return table.report(recorder_) && rounded_record_.count == 0;
  }

  bool read_operators(const InputFile& file) {
    Table table(file, "allocationtime");
    const Column name = table.column("name");
    const Column size = table.column("size");
    const auto columns_of = [&](const std::string& event) {
      return TotalsColumns{table.column(event + "time"), table.column(event + "totalallocated"),
                           table.column(event + "totalreserved")};
    };
    const TotalsColumns allocation = columns_of("allocation");
    const TotalsColumns release = columns_of("release");
    if (!size.exists() || !allocation.time.exists() || !release.time.exists())
      return refuse(file, "Size(KB), Allocation Time(us) and Release Time(us)");
    const bool has_record = !recorder_.devices().empty();
    while (table.next()) {
      if (table.text(name).starts_with("cann::")) continue;  // from GE's pool
      const auto device = table.device();
      const OperatorRow row{recorder_.intern(table.text(name)), table.bytes(size), table.totals(allocation),
                            table.totals(release)};
      if (device && table.rounded() && !table.bad()) {
        rounded_operators_.add(*device, row.allocation);
      } else if (table.bad() || (device && !ledger_.add_operator(*device, row))) {
        table.reject();
      } else if (device && row.allocation.time && row.allocation.allocated) {
        Listed& listed = listed_[*device];
        listed = {std::min(listed.start, *row.allocation.time),
                  std::max(listed.peak, *row.allocation.allocated)};
      }
    }
    const bool whole = table.report(recorder_);
    if (whole && !has_record) keep_to_listed_allocations(file);
    return whole;
  }

  // Only an allocation raises the level. A release above them all shows that the table is an excerpt, and
  // belongs to a part of the run whose blocks are unknown.
  void keep_to_listed_allocations(const InputFile& file) {
    std::uint64_t count = 0;
    std::int64_t highest = 0;
    for (const auto& entry : listed_) {
      count += std::erase_if(recorder_.device("NPU", entry.first).levels, [&](const MemoryLevel& level) {
        const bool is_beyond = level.time > entry.second.start && level.allocated > entry.second.peak;
        if (is_beyond) highest = std::max(highest, level.allocated);
        return is_beyond;
      });
    }
    if (count == 0) return;
    recorder_.add(diagnose(problems::kPartialTable, file.relative,
                           fmt::format("it lists only some allocations, and the curve is theirs; at {} the "
                                       "allocator held more, up to {}",
                                       counted(count, "release"), byte_size_text(highest)),
                           count));
  }

  // Without any usable time, the levels still give each device's peak. Returns what became of them.
  std::string_view place_rounded_rows(RoundedRows& rows) {
    std::string_view effect;
    for (auto& [device, levels] : rows.levels) {
      std::vector<MemoryLevel>& curve = recorder_.device("NPU", device).levels;
      if (curve.empty()) {
        curve = std::move(levels);
        effect = ". The peak is right, but the curve shows rows in order, not times";
      } else if (add_untimed_peak(levels, curve)) {
        effect =
            ". One of them is the peak. Its time is unknown, so it is drawn at the curve's end, with the "
            "holders of that moment";
      }
    }
    return effect;
  }

  void settle_rounded_rows() {
    const bool has_curve =
        std::ranges::any_of(recorder_.devices(), [](const auto& one) { return !one.second.levels.empty(); });
    const auto cause = [](const RoundedRows& rows) {
      return fmt::format("a spreadsheet has rounded the times of {} beyond use, as in 1.69512E+15",
                         counted(rows.count, "row"));
    };
    if (rounded_record_.count > 0 && source_.record_table) {
      recorder_.add(diagnose(
          has_curve ? problems::kRoundedRecord : problems::kRoundedTimes, source_.record_table->relative,
          cause(rounded_record_).append(place_rounded_rows(rounded_record_)), rounded_record_.count));
    }
    if (rounded_operators_.count > 0 && source_.operator_table) {
      recorder_.add(diagnose(problems::kRoundedTimes, source_.operator_table->relative,
                             fmt::format("{}, so their blocks are left out{}", cause(rounded_operators_),
                                         place_rounded_rows(rounded_operators_)),
                             rounded_operators_.count));
    }
  }

  struct Listed {
    Nanos start = kLatestTime;
    std::int64_t peak = 0;
  };

  const MemorySource& source_;
  Recorder& recorder_;
  AscendLedger ledger_;
  std::map<std::int64_t, Listed> listed_;  // allocations, by device
  RoundedRows rounded_record_;
  RoundedRows rounded_operators_;
};

}  // namespace

void read_ascend_tables(const MemorySource& source, Recorder& recorder) {
  TablesParser(source, recorder).parse();
}

}  // namespace rlinsight::device_memory
