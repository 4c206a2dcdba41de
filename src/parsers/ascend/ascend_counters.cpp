// The text export keeps the allocator's totals in a table beside the trace.
#include <fmt/format.h>

#include <algorithm>

#include "../formats.h"
#include "../memory/readers.h"
#include "ascend.h"
#include "rlinsight/base/log.h"

namespace rlinsight {

void read_ascend_counters(const InputFile& trace, HostRecorder& host) {
  constexpr std::string_view kTable = "memory_record.csv";
  InputFile table{trace.path.parent_path() / kTable,
                  std::filesystem::path(trace.relative).replace_filename(kTable)};
  std::error_code absent;
  table.size = std::filesystem::file_size(table.path, absent);
  if (absent || !has_ascend_name(trace.path.filename().native())) return;

  device_memory::Recorder recorder(table.relative, "ascend");
  device_memory::read_ascend_tables({.record_table = table}, recorder);
  // The summary is of the timeline, which has lost nothing. A damaged table can have rows without a time.
  const Diagnostics& problems = recorder.trace().diagnostics;
  if (const auto loss = std::ranges::find(problems, Severity::Loss, &Diagnostic::severity);
      loss != problems.end()) {
    log::warning(
        fmt::format("{}: the export has no counters from this table: {}", table.relative, loss->message));
    return;
  }
  for (const auto& [device, memory] : recorder.devices()) {
    const std::string allocated = fmt::format("NPU {} allocated", device);
    const std::string reserved = fmt::format("NPU {} reserved", device);
    for (const MemoryLevel& level : memory.levels) {
      host.add_sample(allocated, level.time, level.allocated);
      if (level.reserved > 0) host.add_sample(reserved, level.time, level.reserved);
    }
  }
}

}  // namespace rlinsight
