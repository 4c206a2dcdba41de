#pragma once

#include <optional>
#include <vector>

#include "op_dump.h"

namespace rlinsight::precision {

// For each op of the run, the index of the same op in the baseline.
//
// Ops are matched by key. But a key counts the calls of its function, so one extra call renumbers all later
// ones. The surplus calls, of either side, are therefore those whose removal makes the others' inputs agree
// best. Backward calls follow their forward call.
std::vector<std::optional<std::size_t>> align_ops(const OpDump& run, const OpDump& baseline);

}  // namespace rlinsight::precision
