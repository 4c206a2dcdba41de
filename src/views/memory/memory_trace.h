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
  std::vector<Nanos> out_of_memory;
};

struct MemoryTrace {
  std::string file;
  std::string format;
  Trace stages;  // only its origin, role, names and ranges are set
  std::vector<std::string> names;
  std::vector<StackNode> stacks;
  std::vector<DeviceMemory> devices;  // those that held something
  Diagnostics diagnostics;
};

}  // namespace rlinsight
