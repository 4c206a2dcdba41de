#include "readers.h"

namespace rlinsight::device_memory {

bool AscendTableJoiner::add_record(std::int64_t device, const AllocatorTotals& totals) {
  if (!totals.is_level()) return false;
  const MemoryLevel level{totals.time.value_or(0), totals.allocated.value_or(0), totals.reserved.value_or(0)};
  Covered& covered = covered_[device];
  covered.time.add({level.time, level.time});
  covered.peak = std::max(covered.peak, level.allocated);
  covered.reserved = std::max(covered.reserved, level.reserved);
  recorder_.device("NPU", device).levels.push_back(level);
  return true;
}

bool AscendTableJoiner::add_operator(std::int64_t device, const OperatorRow& row) {
  const std::int64_t size = row.size.value_or(kLargestMemory + 1);
  if (size < -kLargestMemory || size > kLargestMemory || (!row.allocation.time && !row.release.time))
    return false;
  for (const AllocatorTotals& totals : {row.allocation, row.release}) {
    if (!is_time(totals.time.value_or(0)) || !is_size(totals.allocated.value_or(0)) ||
        !is_size(totals.reserved.value_or(0)))
      return false;
  }
  Allocation block{row.allocation.time.value_or(kBeforeCapture), row.release.time.value_or(kNeverFreed),
                   std::abs(size), row.op};
  // A negative size is a free, whichever column has its time.
  if (size < 0) block = {kBeforeCapture, row.release.time.value_or(block.start), -size};
  if (block.end < block.start) return false;

  DeviceMemory& memory = recorder_.device("NPU", device);
  memory.allocations.push_back(block);
  const Covered& covered = covered_[device];
  for (const AllocatorTotals& totals : {row.allocation, row.release}) {
    if (!totals.time || !totals.allocated) continue;
    const bool recorded = !covered.time.empty() &&
                          covered.time.interval().contains({*totals.time, *totals.time}) &&
                          *totals.allocated <= covered.peak &&
                          (covered.reserved == 0 || totals.reserved.value_or(0) <= covered.reserved);
    if (!recorded) memory.levels.push_back({*totals.time, *totals.allocated, totals.reserved.value_or(0)});
  }
  return true;
}

void attach_stacks(std::vector<CallIndex>& calls, Recorder& recorder) {
  for (CallIndex& index : calls) index.link();
  for (auto& [number, memory] : recorder.devices()) {
    for (Allocation& block : memory.allocations) {
      if (block.op >= calls.size()) continue;
      const std::uint32_t call = calls[block.op].at(block.start);
      if (call != CallIndex::kNone) block.stack = calls[block.op][call].value;
    }
  }
}

}  // namespace rlinsight::device_memory
