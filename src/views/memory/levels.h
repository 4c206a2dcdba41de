#pragma once

#include <vector>

#include "memory.h"

// Work on a curve, which is sorted by time.
namespace rlinsight::device_memory {

// The curve of allocations alone, for an input without totals.
std::vector<MemoryLevel> levels_of(const std::vector<Allocation>& allocations);

// The level that holds after everything at `time` has happened. The curve must not be empty.
MemoryLevel level_at(const std::vector<MemoryLevel>& levels, Nanos time);

// The peaks and the last level within `time`, counting the level that held when it began.
MemorySpan measure_span(const std::vector<MemoryLevel>& levels, Interval time);

// Shortens the curve to about `most` levels without losing a spike. Returns how many went.
std::uint64_t fold_levels(std::vector<MemoryLevel>& levels, std::size_t most);

}  // namespace rlinsight::device_memory
