#pragma once

#include <vector>

#include "digest.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight {

// A worker is one process of one worker group. Returns them, and points each span and each piece of outside
// work at its own.
std::vector<Worker> find_workers(std::vector<Digest>& digests, const StageTable& stages);

}  // namespace rlinsight
