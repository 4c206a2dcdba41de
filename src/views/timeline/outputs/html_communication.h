#pragma once

#include "../timeline_result.h"
#include "rlinsight/report/page.h"

namespace rlinsight {

// Writes the blocks that web/communication.ts reads.
void add_communication_blocks(Page& page, const TimelineResult& result);

}  // namespace rlinsight
