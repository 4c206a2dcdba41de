#pragma once

#include <vector>

#include "digest.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight {

// verl keeps its engines' profilers on for whole steps. This cuts such a capture down to its rollouts: the
// device work between the times in which training ran. The digests must be on one clock.
void cut_out_rollouts(std::vector<Digest>& digests, const StageTable& stages);

}  // namespace rlinsight
