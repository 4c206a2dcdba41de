#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <tuple>

#include "rlinsight/trace/trace.h"

// What trace.h promises of a trace that was read with every need.
namespace rlinsight::testing {

template <typename Id, typename Row>
bool is_absent_or_in(const IdTable<Id, Row>& table, OptionalId<Id> id) {
  return !id || table.has(*id);
}

inline void check_events(const Trace& trace) {
  EXPECT_TRUE(std::ranges::is_sorted(trace.ops, {}, &DeviceOp::time));
  EXPECT_TRUE(std::ranges::is_sorted(
      trace.ranges, {}, [](const HostRange& range) { return std::pair(range.time.start, -range.time.end); }));
  EXPECT_TRUE(std::ranges::is_sorted(trace.host_ops, {}, [](const HostOp& op) {
    return std::tuple(index_of(op.thread), op.time.start, -op.time.end);
  }));
  for (const DeviceOp& op : trace.ops)
    ASSERT_TRUE(trace.streams.has(op.stream) && op.name < trace.names.size());
  for (const HostOp& op : trace.host_ops)
    ASSERT_TRUE(trace.threads.has(op.thread) && op.name < trace.names.size());
  for (const HostRange& range : trace.ranges)
    ASSERT_TRUE(find_thread(trace, range.process, range.thread) && range.name < trace.names.size());
}

// The parent is the last op before it that encloses it, as a search without a stack finds it.
inline void check_parents(const Trace& trace) {
  ASSERT_EQ(trace.parents.size(), trace.host_ops.size());
  for (const HostOpId id : trace.host_ops.ids()) {
    const HostOp& op = trace.host_ops[id];
    OptionalId<HostOpId> expected;
    for (std::uint32_t index = index_of(id); index-- > 0 && !expected;) {
      const HostOp& earlier = trace.host_ops[HostOpId{index}];
      if (earlier.thread != op.thread) break;
      if (earlier.time.contains(op.time)) expected = HostOpId{index};
    }
    ASSERT_TRUE(trace.parents[id] == expected) << trace.names[op.name] << " at " << op.time.start;
  }
}

template <typename Table>
void check_calls(const Trace& trace, const Table& table) {
  EXPECT_TRUE(std::ranges::is_sorted(table, {}, [](const auto& row) { return row.call; }));
  for (const auto& row : table) {
    ASSERT_TRUE(trace.host_ops.has(row.call));
    ASSERT_TRUE(!row.stream || is_absent_or_in(trace.streams, row.stream->id));
    if constexpr (requires { row.event; }) {
      ASSERT_TRUE(is_absent_or_in(trace.event_records, row.event));
    }
  }
}

inline void check_launches_and_waits(const Trace& trace) {
  ASSERT_EQ(trace.launches.size(), trace.host_ops.empty() ? 0 : trace.ops.size());
  for (const auto launch : trace.launches)
    ASSERT_TRUE(!launch ||
                (trace.host_ops.has(*launch) && trace.host_ops[*launch].kind == HostOpKind::Runtime));
  for (const QueuedCall& call : trace.queued_calls)
    ASSERT_TRUE(trace.host_ops.has(call.enqueue) && trace.host_ops.has(call.dequeue));
  check_calls(trace, trace.event_records);
  check_calls(trace, trace.stream_waits);
  check_calls(trace, trace.host_waits);
  for (const HostWait& wait : trace.host_waits)
    ASSERT_TRUE(!wait.copy || (trace.ops.has(*wait.copy) && trace.launches[*wait.copy] == wait.call));
}

inline void check_collectives(const Trace& trace) {
  EXPECT_TRUE(std::ranges::is_sorted(trace.collectives, {}, &Collective::time));
  IdTable<DeviceOpId, int> rows(trace.ops.size());
  for (const Collective& one : trace.collectives) {
    ASSERT_NE(static_cast<bool>(one.op), static_cast<bool>(one.thread));
    ASSERT_TRUE(is_absent_or_in(trace.ops, one.op) && is_absent_or_in(trace.threads, one.thread) &&
                is_absent_or_in(trace.groups, one.call.group));
    ASSERT_TRUE(!one.op || (trace.ops[*one.op].time == one.time && ++rows[*one.op] == 1));
  }
  for (const DeviceOpId id : rows.ids()) ASSERT_TRUE(trace.ops[id].kind != WorkKind::Comm || rows[id] == 1);
  for (const ProcessGroup& group : trace.groups)
    ASSERT_TRUE(group.ranks.empty() || group.size == group.ranks.size());
}

inline void check_shapes(const Trace& trace) {
  const auto check = [&](const auto& column, std::size_t rows) {
    EXPECT_TRUE(column.empty() || column.size() == rows);
    for (const auto shape : column) ASSERT_TRUE(is_absent_or_in(trace.shapes, shape));
  };
  check(trace.host_op_shapes, trace.host_ops.size());
  check(trace.device_op_shapes, trace.ops.size());
  check(trace.range_shapes, trace.ranges.size());
}

inline void check_invariants(const Trace& trace) {
  check_events(trace);
  check_parents(trace);
  check_launches_and_waits(trace);
  check_collectives(trace);
  check_shapes(trace);
}

}  // namespace rlinsight::testing
