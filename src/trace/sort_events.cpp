#include "sort_events.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include "sort_runs.h"

namespace rlinsight {
namespace {

// Files mix the calls of their threads. Apart, those of one thread and kind are nearly in order. The largest
// tables go without this copy.
void group_by_thread(IdTable<HostOpId, HostOp>& ops) {
  constexpr std::size_t kMostCopied = 1'000'000;
  constexpr std::size_t kKinds = 3;
  if (ops.size() > kMostCopied) return;
  const auto group_of = [](const HostOp& op) {
    return index_of(op.thread) * kKinds + static_cast<std::size_t>(op.kind);
  };
  std::vector<std::uint32_t> starts;
  for (const HostOp& op : ops) {
    if (starts.size() < group_of(op) + 2) starts.resize(group_of(op) + 2);
    ++starts[group_of(op) + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  IdTable<HostOpId, HostOp> grouped(ops.size());
  for (const HostOp& op : ops) grouped[HostOpId{starts[group_of(op)]++}] = op;
  ops = std::move(grouped);
}

// Sorts the rows, and returns the id that each got, in their earlier order. Meanwhile a row's name is its
// earlier position, which spares a second copy of millions of rows and lets `less` break ties by it.
template <typename Id, typename Row, typename Less>
std::vector<Id> sort_and_number(IdTable<Id, Row>& rows, const Less& less) {
  // Each entry holds a row's name until it is exchanged for the row's id.
  std::vector<Id> ids(rows.size());
  for (const Id id : rows.ids()) ids[index_of(id)] = Id{std::exchange(rows[id].name, index_of(id))};
  if constexpr (std::is_same_v<Row, HostOp>) group_by_thread(rows);
  sort_runs(rows.begin(), rows.end(), less);
  for (const Id id : rows.ids()) rows[id].name = index_of(std::exchange(ids[rows[id].name], id));
  return ids;
}

constexpr auto kDeviceOpOrder = [](const DeviceOp& one, const DeviceOp& other) {
  return one.time < other.time;
};

// Of two ranges with equal times, the outer was closed, and so written, last.
constexpr auto kRangeOrder = [](const HostRange& one, const HostRange& other) {
  return std::tuple(one.time.start, other.time.end, other.always_span, other.name) <
         std::tuple(other.time.start, one.time.end, one.always_span, one.name);
};

// Python calls operators, and they call the runtime.
int call_depth(HostOpKind kind) {
  if (kind == HostOpKind::Python) return 0;
  return kind == HostOpKind::Operator ? 1 : 2;
}

constexpr auto kHostOpOrder = [](const HostOp& one, const HostOp& other) {
  if (one.thread != other.thread) return one.thread < other.thread;
  if (one.time.start != other.time.start) return one.time.start < other.time.start;
  if (one.time.end != other.time.end) return one.time.end > other.time.end;
  return std::pair(call_depth(one.kind), one.name) < std::pair(call_depth(other.kind), other.name);
};

}  // namespace

void find_parents(Trace& trace) {
  trace.parents.assign(trace.host_ops.size(), {});
  OptionalId<HostOpId> open;
  for (const HostOpId id : trace.host_ops.ids()) {
    const HostOp& op = trace.host_ops[id];
    if (open && trace.host_ops[*open].thread != op.thread) open = {};
    while (open && trace.host_ops[*open].time.end < op.time.end) open = trace.parents[*open];
    trace.parents[id] = std::exchange(open, id);
  }
}

OptionalId<ThreadId> find_thread(const Trace& trace, std::int64_t process, std::int64_t thread) {
  const auto numbers = [](const HostThread& one) { return std::pair(one.process, one.thread); };
  const auto found = std::ranges::lower_bound(trace.threads, std::pair(process, thread), {}, numbers);
  if (found == trace.threads.end() || numbers(*found) != std::pair(process, thread)) return {};
  return static_cast<ThreadId>(found - trace.threads.begin());
}

FileOrder sort_tables(Trace& trace, bool number_device_ops) {
  FileOrder order{.ranges = sort_and_number(trace.ranges, kRangeOrder),
                  .host_ops = sort_and_number(trace.host_ops, kHostOpOrder)};
  if (number_device_ops) {
    order.ops = sort_and_number(trace.ops, kDeviceOpOrder);
  } else {
    sort_runs(trace.ops.begin(), trace.ops.end(), kDeviceOpOrder);
  }
  return order;
}

FileOrder sort_events(Trace& trace, bool number_device_ops) {
  FileOrder order = sort_tables(trace, number_device_ops);
  find_parents(trace);
  return order;
}

}  // namespace rlinsight
