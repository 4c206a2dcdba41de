#pragma once

#include <optional>
#include <vector>

#include "op_dump.h"

namespace rlinsight::precision {

// For each op of the run, the index of the same op in the baseline.
//
// Ops are matched by key. But a key counts the calls of its function: after one extra add, Tensor.add.5 of
// the run is Tensor.add.4 of the baseline. So the extra calls, of either side, are taken to be those whose
// removal makes the others' inputs agree best. Backward calls follow their forward call.
std::vector<std::optional<std::size_t>> align_ops(const OpDump& run, const OpDump& baseline);

}  // namespace rlinsight::precision
