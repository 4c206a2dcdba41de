#pragma once

#include <cstdint>
#include <vector>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

// A stream runs its ops in order, so none can outlast the next. Such an op is cut at the next one's start:
//
//   |--- a -------------------|          |--- a ---|
//             |- b -|  |- c -|     ->              |- b -|  |- c -|
//
// An op may start before the previous one ends, and the branches of a graph, which share a launch, may
// enclose each other. `launches` has a number for each op's launch, or 0. Returns how many ops were cut.
std::uint64_t cut_overruns(IdTable<DeviceOpId, DeviceOp>& ops, const std::vector<std::uint32_t>& launches);

}  // namespace rlinsight
