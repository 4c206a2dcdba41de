#include "overruns.h"

#include <algorithm>
#include <utility>

#include "../sort_runs.h"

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

// `order` lists the ops of one stream, from the last start to the first.
std::uint64_t cut_overruns_of_stream(const std::vector<DeviceOpId>& order, IdTable<DeviceOpId, DeviceOp>& ops,
                                     const std::vector<std::uint32_t>& launches) {
  std::uint64_t cut = 0;
  const DeviceOp* successor = nullptr;  // the next op that must wait for this one
  for (std::size_t i = 1; i < order.size(); ++i) {
    DeviceOp& op = ops[order[i]];
    const DeviceOp& next = ops[order[i - 1]];
    const std::uint32_t launch = launches[index_of(order[i])];
    const bool shares_launch = launch != 0 && launch == launches[index_of(order[i - 1])];
    if (!shares_launch && next.time.start != op.time.start) successor = &next;
    if (successor == nullptr || op.time.end - successor->time.end <= kSmallestOverrun) continue;
    op.time.end = successor->time.start;
    ++cut;
  }
  return cut;
}

}  // namespace

std::uint64_t cut_overruns(IdTable<DeviceOpId, DeviceOp>& ops, const std::vector<std::uint32_t>& launches) {
  if (!may_have_overruns(ops)) return 0;
  std::vector<std::vector<DeviceOpId>> by_stream;
  for (const DeviceOpId id : ops.ids()) {
    if (by_stream.size() <= index_of(ops[id].stream)) by_stream.resize(index_of(ops[id].stream) + 1);
    by_stream[index_of(ops[id].stream)].push_back(id);
  }
  std::uint64_t cut = 0;
  for (std::vector<DeviceOpId>& order : by_stream) {
    sort_runs(order.begin(), order.end(), [&](DeviceOpId one, DeviceOpId other) {
      return std::pair(ops[one].time.start, other) < std::pair(ops[other].time.start, one);
    });
    std::ranges::reverse(order);
    cut += cut_overruns_of_stream(order, ops, launches);
  }
  return cut;
}

}  // namespace rlinsight
