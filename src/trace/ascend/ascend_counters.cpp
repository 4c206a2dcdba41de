// The text export keeps the allocator's totals in a table beside the trace.
#include <fmt/format.h>

#include <algorithm>

#include "ascend.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/trace/ascend_memory.h"

namespace rlinsight {

Diagnostics read_ascend_counters(const InputFile& trace, HostRecorder& host) {
  constexpr std::string_view kTable = "memory_record.csv";
  InputFile table{plain_or_compressed(trace.path.parent_path() / kTable),
                  std::filesystem::path(trace.relative).replace_filename(kTable)};
  std::error_code absent;
  table.size = std::filesystem::file_size(table.path, absent);
  if (absent || !has_ascend_name(trace.path.filename().native())) return {};

  std::vector<RecordRow> rows;
  Diagnostics found;
  try {
    found = read_memory_record(table, [&](const RecordRow& row) { rows.push_back(row); });
  } catch (const Error& error) {
    found = {diagnose(problems::kUnreadable, table.relative, error)};
  }
  if (const std::size_t rounded = std::erase_if(rows, [](const RecordRow& row) { return row.rounded; })) {
    found.push_back(
        diagnose(problems::kRoundedCounters, table.relative,
                 fmt::format("the export's counters leave out {} whose times a spreadsheet has rounded",
                             counted(rounded, "row")),
                 rounded));
  }
  for (const auto& [device, totals, rounded] : rows) {
    const Nanos time = totals.time.value_or(0);
    host.add_sample(fmt::format("NPU {} allocated", device), time, totals.allocated.value_or(0));
    if (totals.reserved > 0)
      host.add_sample(fmt::format("NPU {} reserved", device), time, totals.reserved.value_or(0));
  }
  return found;
}

}  // namespace rlinsight
