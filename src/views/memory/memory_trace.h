#pragma once

#include <string>
#include <vector>

#include "memory.h"
#include "rlinsight/trace/trace.h"

// What every memory parser fills. Times are epoch nanoseconds where the input allows it.
namespace rlinsight {

struct DeviceMemory {
  std::string type;
  std::int64_t device = 0;
  std::vector<MemoryLevel> levels;      // the allocator's own totals, in any order; empty if it gave none
  std::vector<Allocation> allocations;  // in any order
  std::optional<std::int64_t> capacity;
  std::vector<Refusal> out_of_memory;
  bool peak_is_untimed = false;  // as in MemoryCapture
};

// The last event of a snapshot on one device, by which a later snapshot of the process knows what it repeats.
struct HistoryEnd {
  std::int64_t device = 0;
  Nanos time = 0;
  std::uint64_t fingerprint = 0;
};

struct MemoryTrace {
  std::string file;
  std::string format;
  Trace stages;  // only its origin, role, names and ranges are set
  std::vector<std::string> names;
  std::vector<StackNode> stacks;
  std::vector<DeviceMemory> devices;  // those that were used
  std::vector<HistoryEnd> history_ends;
  Diagnostics diagnostics;
};

}  // namespace rlinsight
