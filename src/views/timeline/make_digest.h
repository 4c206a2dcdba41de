#pragma once

#include <cstdint>
#include <span>

#include "digest.h"
#include "replay/scenario.h"
#include "rlinsight/base/kernel_table.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight {

// One capture's part of what the whole run may keep.
struct DigestBudget {
  std::size_t detail_bytes = std::size_t{1} << 20U;
  std::size_t activity_slices = 1024;          // for all its spans together
  std::size_t shape_rows = 50'000;             // likewise
  std::optional<std::size_t> path_cuts = 256;  // as in FlowRecorder; none if it will not be replayed
};

// Reduces a capture to its spans, figures and packed detail. The trace must have a timed event.
// Throws Error if it has too many spans.
Digest make_digest(const Trace& trace, const StageTable& stages, const KernelTable& kernels,
                   DigestBudget budget, std::span<const Scenario> scenarios = {});

}  // namespace rlinsight
