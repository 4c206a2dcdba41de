// operator_memory.csv and memory_record.csv.
#include <fmt/format.h>

#include <cmath>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::device_memory {
namespace {

// The levels of rows whose times are of no use, in the order of the file.
struct RoundedRows {
  std::map<std::int64_t, std::vector<MemoryLevel>> levels;
  std::uint64_t count = 0;

  void add(std::int64_t device, const AllocatorTotals& totals) {
    ++count;
    if (!is_size(totals.allocated) || !is_time(totals.time)) return;
    std::vector<MemoryLevel>& own = levels[device];
    own.push_back({own.empty() ? totals.time.value_or(0) : own.back().time + kMicrosecond,
                   totals.allocated.value_or(0), totals.reserved.value_or(0)});
  }
};

// If a row without a usable time is higher than the whole curve, it is the peak, and is appended after the
// curve's end. Returns whether there was one.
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
      : source_(source), recorder_(recorder), joiner_(recorder) {}

  void parse() {
    if (source_.record_table && !attempt(*source_.record_table, &TablesParser::read_record))
      joiner_.distrust_record();
    if (source_.operator_table) attempt(*source_.operator_table, &TablesParser::read_operators);
    finish_rounded_rows();
    if (!source_.operator_table && !recorder_.devices().empty()) {
      recorder_.add(diagnose(problems::kNoAllocations, recorder_.trace().file,
                             "it has no operator_memory.csv beside it, so who holds the memory is unknown"));
    }
  }

 private:
  // Reads one table. A failure is only reported, since the other table is useful alone. Returns whether this
  // one was whole.
  bool attempt(const InputFile& file, bool (TablesParser::*read)(const InputFile&)) {
    try {
      return (this->*read)(file);
    } catch (const Error& error) {
      recorder_.add(diagnose(problems::kUnreadable, file.relative, error));
      return false;
    }
  }

  bool read_record(const InputFile& file) {
    const Diagnostics losses = read_memory_record(file, [this](const RecordRow& row) {
      if (row.rounded) {
        rounded_record_.add(row.device, row.totals);
      } else {
        joiner_.add_record(row.device, row.totals);
      }
    });
    recorder_.add(losses);
    return losses.empty() && rounded_record_.count == 0;
  }

  bool read_operators(const InputFile& file) {
    MemoryTable table(file, "allocationtime");
    const MemoryTable::Column name = table.column("name");
    const MemoryTable::Column size = table.column("size");
    const auto columns_of = [&](const std::string& event) {
      return MemoryTable::TotalsColumns{table.column(event + "time"), table.column(event + "totalallocated"),
                                        table.column(event + "totalreserved")};
    };
    const MemoryTable::TotalsColumns allocation = columns_of("allocation");
    const MemoryTable::TotalsColumns release = columns_of("release");
    if (!size.exists() || !allocation.time.exists() || !release.time.exists()) {
      recorder_.add(table.refusal("Size(KB), Allocation Time(us) and Release Time(us)"));
      return false;
    }
    const bool has_record = !recorder_.devices().empty();
    while (table.next()) {
      if (table.text(name).starts_with("cann::")) continue;  // from GE's pool
      const auto device = table.device();
      const OperatorRow row{recorder_.intern(table.text(name)), table.bytes(size), table.totals(allocation),
                            table.totals(release)};
      if (device && table.rounded() && !table.bad()) {
        rounded_operators_.add(*device, row.allocation);
      } else if (table.bad() || (device && !joiner_.add_operator(*device, row))) {
        table.reject();
      } else if (device && row.allocation.time && row.allocation.allocated) {
        Listed& listed = listed_[*device];
        listed = {std::min(listed.start, *row.allocation.time),
                  std::max(listed.peak, *row.allocation.allocated)};
      }
    }
    const Diagnostics losses = table.losses();
    recorder_.add(losses);
    const bool whole = losses.empty();
    if (whole && !has_record) keep_to_listed_allocations(file);
    return whole;
  }

  // Only an allocation raises the level, so a release at a level above that of every listed allocation shows
  // that the table is an excerpt. Such levels are dropped, since their blocks are unknown.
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
      DeviceMemory& memory = recorder_.device("NPU", device);
      if (memory.levels.empty()) {
        memory.levels = std::move(levels);
        memory.peak_is_untimed = true;
        effect = ". The peak is right, but the curve shows rows in order, not times";
      } else if (add_untimed_peak(levels, memory.levels)) {
        memory.peak_is_untimed = true;
        effect = ". One of them is the peak, so its time and its holders are unknown";
      }
    }
    return effect;
  }

  void finish_rounded_rows() {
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
  AscendTableJoiner joiner_;
  std::map<std::int64_t, Listed> listed_;  // allocations, by device
  RoundedRows rounded_record_;
  RoundedRows rounded_operators_;
};

}  // namespace

void read_ascend_tables(const MemorySource& source, Recorder& recorder) {
  TablesParser(source, recorder).parse();
}

}  // namespace rlinsight::device_memory
