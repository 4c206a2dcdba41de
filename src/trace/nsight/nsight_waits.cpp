#include "nsight_waits.h"

#include <algorithm>
#include <tuple>

namespace rlinsight {
namespace {

// For "none", CUPTI writes 2^32 - 1, or in a column of 64 bits, -1.
std::optional<std::int64_t> cupti_id(const Cell& cell) {
  return cell.integer >= 0 && cell.integer != 0xFFFFFFFF ? cell.integer : std::nullopt;
}

}  // namespace

void NsightWaits::add_tables(std::vector<NsightTable>& tables) {
  const std::vector<std::string_view> columns{"globalPid", "correlationId", "deviceId",
                                              "streamId",  "eventId",       "eventSyncId"};
  tables.push_back({"CUPTI_ACTIVITY_KIND_CUDA_EVENT", columns, [this](Row row) {
                      if (const auto use = add(row)) recorded_.push_back(*use);
                    }});
  tables.push_back({"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", columns, [this](Row row) {
                      if (const auto use = add(row)) awaited_.push_back(*use);
                    }});
}

std::optional<NsightWaits::EventUse> NsightWaits::add(Row row) {
  const auto link = correlation_in(row[0], row[1]);
  if (!link) return std::nullopt;
  WaitRecorder::DeviceRecord& record = waits_.about(*link);
  record.device = cupti_id(row[2]);
  record.stream = cupti_id(row[3]);
  const auto event = cupti_id(row[4]);
  if (!event) return std::nullopt;
  return EventUse{pid_in(row[0].integer.value_or(0)), *event, cupti_id(row[5]), *link};
}

// Without a number, CUDA's own rule holds: a wait is for the event's latest recording before the call.
// Correlation ids rise in the order of the calls.
void NsightWaits::finish() {
  const auto key = [](const EventUse& use) {
    return std::tuple(use.process, use.event, use.recording.value_or(-1));
  };
  const auto order = [&](const EventUse& use) { return std::pair(key(use), use.link); };
  std::ranges::sort(recorded_, {}, order);
  for (const EventUse& wait : awaited_) {
    const auto later = std::ranges::lower_bound(recorded_, order(wait), {}, order);
    if (later != recorded_.begin() && key(*std::prev(later)) == key(wait))
      waits_.about(wait.link).event = std::prev(later)->link;
  }
}

}  // namespace rlinsight
