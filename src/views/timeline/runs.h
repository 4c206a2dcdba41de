#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "digest.h"
#include "rlinsight/base/diagnostics.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight {

// A job that is started again writes into the same folder. This keeps the digests of one run: `wanted`,
// counted from 1 for the oldest, or else the newest. The others' diagnostics go too. The digests must be on
// one clock. Throws Error if there is no such run.
void keep_one_run(std::vector<Digest>& digests, std::optional<std::int64_t> wanted, const StageTable& stages,
                  Diagnostics& diagnostics);

}  // namespace rlinsight
