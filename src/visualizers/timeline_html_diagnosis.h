#pragma once

#include "page.h"
#include "rlinsight/model/report.h"

namespace rlinsight {

// Writes the blocks that web/diagnosis.ts reads.
void add_diagnosis_blocks(Page& page, const Report& report);

}  // namespace rlinsight
