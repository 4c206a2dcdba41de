#pragma once

#include <cstddef>
#include <functional>

namespace rlinsight {

// The cores this process may use: its affinity mask, capped by its container's CPU quota.
unsigned usable_cores();

// Calls `task` for 0..count-1, handing out indices in order. Rethrows the first exception after the join.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& task);

}  // namespace rlinsight
