#pragma once

#include "../replay/replay.h"
#include "../timeline.h"
#include "rlinsight/report/page.h"

namespace rlinsight {

// The blocks that ../web/replay.ts reads.
void add_replay_blocks(Page& page, const Timeline& timeline, const Replay& replay);

}  // namespace rlinsight
