#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"
#include "rlinsight/trace/rank_list.h"
#include "rlinsight/trace/shape.h"
#include "rlinsight/trace/trace_ids.h"

// Communication between ranks, as one rank saw it. What the file does not record is absent.
namespace rlinsight {

enum class CollectiveKind : std::uint8_t {
  Unknown,
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Broadcast,
  Reduce,
  Gather,
  Scatter,
  Barrier,
  Send,
  Receive,
  SendReceive,  // any number of sends and receives in one kernel, which is also how NCCL runs an all-to-all
};

inline bool is_point_to_point(CollectiveKind kind) {
  return kind == CollectiveKind::Send || kind == CollectiveKind::Receive ||
         kind == CollectiveKind::SendReceive;
}

// torch's process group, or a communicator of NCCL or HCCL.
struct ProcessGroup {
  std::string name;         // the same on all members; empty if only its ranks were recorded
  std::string description;  // "default_pg", "pp"
  std::optional<std::int64_t> size;
  RankList ranks;  // all of them, or none
};

// What is recorded about one call.
struct CollectiveCall {
  CollectiveKind kind = CollectiveKind::Unknown;
  DataType type = DataType::Unknown;
  OptionalId<GroupId> group;
  std::optional<std::int64_t> group_size;  // older traces have it without the group
  // Where the call does not record that size: one more than the highest place that HCCL's tasks name.
  std::optional<std::int64_t> least_group_size;

  // This rank's buffers. An all-gather of 1 MB among 8 ranks has 1 MB of input and 8 MB of output, of which
  // NCCL and HCCL record only the first.
  std::optional<std::int64_t> input_bytes;
  std::optional<std::int64_t> output_bytes;

  // The call's number in its group. torch counts sends and receives apart from the other calls.
  std::optional<std::int64_t> sequence;
  // Ascend counts from the capture's start, so ranks agree only if their captures open at the same call.
  bool sequence_starts_with_capture = false;
  std::optional<std::uint64_t> shared_id;  // torch's "Comms Id", which is the same on all members

  // The other side of a send or receive: its global rank in torch, and its place in the group in NCCL.
  std::optional<std::int64_t> peer;
  std::optional<std::int64_t> peer_in_group;

  // How long data moved, by HCCL's tasks. In the rest of the call this rank waited for others.
  std::optional<Nanos> transit;
};

struct Collective {
  Interval time;
  // It has one of these two: its kernel, or the host thread on which gloo ran it.
  OptionalId<DeviceOpId> op;
  OptionalId<ThreadId> thread;
  CollectiveCall call;
};

}  // namespace rlinsight
