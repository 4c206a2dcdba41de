// Transit follows msprof's op_time_parser (analysis/msparser/cluster/communication_parser.py).
#include "hccl_tasks.h"

#include <algorithm>

namespace rlinsight {

HcclTaskKind hccl_task_kind(std::string_view type, std::string_view transport, std::string_view link,
                            std::optional<std::int64_t> bytes) {
  // trace_view.json does not say which sends are signals, but those are one word long.
  constexpr std::int64_t kLongestSignal = 8;
  if (type == "RDMASend") return bytes > kLongestSignal ? HcclTaskKind::Payload : HcclTaskKind::Other;
  const bool copies = (type == "Memcpy" || type == "Reduce_Inline") && transport == "SDMA";
  return copies && link != "ON_CHIP" ? HcclTaskKind::Copy : HcclTaskKind::Other;
}

void HcclPlane::note_rank(std::optional<std::int64_t> rank) {
  // "None" is the largest 32-bit number.
  if (rank && *rank < 0x7FFFFFFF) least_group_size_ = std::max(least_group_size_, *rank + 1);
}

bool HcclPlane::keeps(HcclTaskKind kind) {
  has_payload_ |= kind == HcclTaskKind::Payload;
  return has_payload_ || kind == HcclTaskKind::Copy;
}

void HcclPlane::finish() {
  const auto start = [](const Task& task) { return task.time.start; };
  if (!std::ranges::is_sorted(tasks_, {}, start)) std::ranges::stable_sort(tasks_, {}, start);
}

Nanos HcclPlane::transit(Interval call, CollectiveKind kind) const {
  const auto start = [](const Task& task) { return task.time.start; };
  auto task = std::ranges::lower_bound(tasks_, call.start, {}, start);
  const auto end = std::ranges::lower_bound(task, tasks_.end(), call.end, {}, start);
  // A payload has arrived after a signal and a wait. In a collective, another signal and wait acknowledge it.
  const std::ptrdiff_t closing = kind == CollectiveKind::Send || kind == CollectiveKind::Receive ? 2 : 4;
  Nanos moved = 0;
  for (; task != end; ++task) {
    if (task->kind == HcclTaskKind::Other) continue;
    const Nanos from = task->time.start;
    if (task->kind == HcclTaskKind::Payload) {
      while (task + 1 != end && task[1].kind == HcclTaskKind::Payload) ++task;
      if (end - task <= closing) continue;
      task += closing;
    }
    moved += std::min(task->time.end - from, call.length() - moved);
  }
  return moved;
}

// msprof counts the main plane alone, which trace_view.json does not mark. The first that moves data stands
// for it, unless it is far from the busiest, as in an uneven all-to-all.
std::optional<Nanos> hccl_transit(const HcclPlanes& planes, Interval call, CollectiveKind kind) {
  Nanos first = 0;
  Nanos busiest = 0;
  for (const auto& [number, plane] : planes) {
    const Nanos moved = plane.transit(call, kind);
    if (first == 0) first = moved;
    busiest = std::max(busiest, moved);
  }
  if (busiest == 0) return std::nullopt;
  return first > busiest / 2 ? first : busiest;
}

}  // namespace rlinsight
