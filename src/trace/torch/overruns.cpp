#include "overruns.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rlinsight {
namespace {

// Timestamps of neighbours differ by a few microseconds in healthy traces.
constexpr Nanos kSmallestOverrun = 20 * kMicrosecond;

// Most files list each stream in order, which spares the sort.
bool may_have_overruns(const IdTable<DeviceOpId, DeviceOp>& ops) {
  std::vector<Nanos> ends;  // by stream
  return std::ranges::any_of(ops, [&](const DeviceOp& op) {
    if (ends.size() <= index_of(op.stream)) ends.resize(index_of(op.stream) + 1, -kLatestTime);
    Nanos& end = ends[index_of(op.stream)];
    return std::exchange(end, std::max(end, op.time.end)) - op.time.start > kSmallestOverrun;
  });
}

}  // namespace

std::uint64_t cut_overruns(IdTable<DeviceOpId, DeviceOp>& ops, const std::vector<std::uint32_t>& launches) {
  if (!may_have_overruns(ops)) return 0;
  std::vector<std::uint32_t> order(ops.size());
  std::iota(order.begin(), order.end(), 0);
  const auto op_at = [&](std::uint32_t index) -> DeviceOp& { return ops[DeviceOpId{index}]; };
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t index) {
    return std::pair(StreamId{op_at(index).stream}, op_at(index).time.start);
  });

  std::uint64_t cut = 0;
  const DeviceOp* successor = nullptr;  // the next op of the stream that must wait for this one
  for (std::size_t i = 1; i < order.size(); ++i) {
    DeviceOp& op = op_at(order[i]);
    const DeviceOp& next = op_at(order[i - 1]);
    const bool shares_launch = launches[order[i]] != 0 && launches[order[i]] == launches[order[i - 1]];
    if (next.stream != op.stream) {
      successor = nullptr;
    } else if (!shares_launch && next.time.start != op.time.start) {
      successor = &next;
    }
    if (successor == nullptr || op.time.end - successor->time.end <= kSmallestOverrun) continue;
    op.time.end = successor->time.start;
    ++cut;
  }
  return cut;
}

}  // namespace rlinsight
