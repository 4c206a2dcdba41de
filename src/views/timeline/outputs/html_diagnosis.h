#pragma once

#include "../timeline_result.h"
#include "rlinsight/report/page.h"

namespace rlinsight {

// Writes the blocks that web/diagnosis.ts reads.
void add_diagnosis_blocks(Page& page, const TimelineResult& result);

}  // namespace rlinsight
