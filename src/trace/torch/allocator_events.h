#pragma once

#include <map>
#include <string_view>

#include "rlinsight/io/trace_event.h"
#include "rlinsight/trace/allocator.h"

namespace rlinsight {

bool is_device_memory_event(const TraceEvent& event);

// Collects the "[memory]" and "[OutOfMemory]" events of a torch trace.
class AllocatorRecorder {
 public:
  // Passes over any other event.
  void add(const TraceEvent& event);
  // The header's deviceProperties, which can come before or after the events.
  void read_capacities(std::string_view properties);

  AllocatorLog finish();

 private:
  [[nodiscard]] bool add_if_valid(const TraceEvent& event);

  std::map<std::int64_t, DeviceAllocator> devices_;
  std::map<std::int64_t, std::int64_t> capacities_;
  std::uint64_t bad_events_ = 0;
};

}  // namespace rlinsight
