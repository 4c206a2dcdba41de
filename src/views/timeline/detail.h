#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

enum class LaneType : std::uint8_t {
  // When the devices did one kind of work. The three activity lanes of a group never overlap: communication
  // counts only while nothing computes, and copies only while neither runs.
  Activity = 0,
  Stream = 1,  // a device stream's kernels and copies
  Thread = 2,  // a host thread's annotations at one nesting depth
};

struct DetailLane {
  LaneType type = LaneType::Activity;
  std::uint32_t group = 0;  // Activity: which spans it belongs to (Span::activity_group)
  std::uint32_t depth = 0;  // Thread: 0 is outermost
  std::string label;        // "device 0 stream 7", "thread 4007"; empty for Activity
  std::uint32_t items = 0;
};

inline constexpr unsigned kFoldedBit = 4;  // of an item's tag

// A capture's single events, packed small enough to keep for thousands of captures.
//
// `bytes` holds the items of each lane in turn, in order of start. An item is these LEB128 numbers:
//   start     ns after the start of the lane's previous item, or after `origin` for its first
//   length    ns
//   tag       name << 3 | folded << 2 | WorkKind, where name is 0 for none, else 1 + an index into `names`
//   count     only if folded: how many events the item stands for
//   busy      only if folded: how many ns of its length they cover
// A folded item has a name only if all its events share it.
struct Detail {
  Nanos origin = 0;
  // 0 when every event is there. Otherwise neighbours were folded into items no longer than this.
  Nanos folded_below = 0;
  // Empty if nothing was recorded, or with folded_below above 0, if not even folded detail fits the budget.
  std::vector<DetailLane> lanes;
  std::vector<std::uint32_t> names;  // indices into the name table of the digest or timeline that holds this
  std::string bytes;
};

}  // namespace rlinsight
