#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/io/scratch_memory.h"
#include "rlinsight/trace/collective.h"

// What a capture keeps of its collectives, and of the time between them. It grows with calls, not kernels.
namespace rlinsight {

// No member can finish these before all have begun. The root of a broadcast can, and so can a small send.
inline bool ends_together(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == AllReduce || kind == AllGather || kind == ReduceScatter || kind == AllToAll ||
         kind == Barrier || kind == Unknown;
}

// A process group without its list of ranks, which for a thousand captures would be a million numbers.
struct RecordedGroup {
  std::string name;
  std::string description;
  std::optional<std::int64_t> size;
  // The rest is known only where its ranks were recorded.
  std::vector<std::int64_t> first_ranks;  // up to two
  std::optional<std::uint32_t> place;     // of the capture's rank
  std::uint32_t listed = 0;
  bool are_neighbours = false;
};

// What many calls of a capture share.
struct CallType {
  CollectiveKind kind = CollectiveKind::Unknown;
  std::string kernel;
  std::string stream;
  bool on_host = false;                // gloo's
  std::optional<std::uint32_t> group;  // index into CaptureCalls::groups
  std::optional<std::int64_t> group_size;
  std::int64_t least_group_size = 0;  // as far as any of them shows
  std::optional<std::int64_t> peer;   // the global rank at the other end of a send or receive
};

struct RecordedCall {
  static constexpr std::int64_t kAbsent = -1;

  Interval time;
  // Two clocks that start with the capture. The difference between two calls is the time between them.
  Nanos work_before = 0;  // the device's compute and copies
  // The host's time up to the launch, without that in which it was blocked on the device or in gloo. Without
  // launches, the device's long pauses stand in.
  Nanos host_before = 0;
  Nanos hidden = 0;   // compute ran beside it
  Nanos exposed = 0;  // nothing ran but collectives. Where they overlap, a moment goes to the first
  std::int64_t bytes = kAbsent;  // of the larger buffer
  Nanos transit = kAbsent;       // as in CollectiveCall
  std::uint64_t id = 0;          // equal on all members of its group; 0 if none was recorded
  std::uint32_t type = 0;        // index into CaptureCalls::types
  std::uint32_t collective = 0;  // its CollectiveId
};

struct DeviceCalls {
  std::optional<std::int64_t> process;  // as in Span
  std::int64_t device = 0;
  Nanos start = 0;                    // of the job in this capture
  ScratchVector<RecordedCall> calls;  // by start; gloo's are with the process's first device
};

struct CaptureCalls {
  std::vector<RecordedGroup> groups;
  std::vector<CallType> types;
  std::vector<DeviceCalls> devices;
};

}  // namespace rlinsight
