#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"

// What the framework's allocator of device memory reported. Sizes are bytes.
namespace rlinsight {

// No device has this much, so a larger size is damage.
inline constexpr std::int64_t kLargestMemory = std::int64_t{1} << 42U;

inline bool is_time(std::optional<Nanos> time) { return time && *time >= 0 && *time < kLatestTime; }
inline bool is_size(std::optional<std::int64_t> bytes) {
  return bytes && *bytes >= 0 && *bytes <= kLargestMemory;
}

struct AllocatorEvent {
  Nanos time = 0;
  std::int64_t thread = 0;
  std::optional<std::int64_t> address;
  std::int64_t bytes = 0;                 // negative for a free
  std::optional<std::int64_t> allocated;  // in all, afterwards
  std::int64_t reserved = 0;
};

struct DeviceAllocator {
  std::string type;  // "CUDA"
  std::int64_t device = 0;
  std::optional<std::int64_t> capacity;
  std::vector<AllocatorEvent> events;         // by time
  std::vector<AllocatorEvent> out_of_memory;  // the requests that it refused; `bytes` is 0 if unknown
};

struct AllocatorLog {
  std::vector<DeviceAllocator> devices;  // accelerators only, by number
  std::uint64_t bad_events = 0;          // left out for a missing or impossible value
};

}  // namespace rlinsight
