#pragma once

#include "../timeline.h"
#include "rlinsight/report/page.h"

namespace rlinsight {

// Adds every capture's Detail, in the blocks that web/detail.ts decodes on demand.
void add_detail_blocks(Page& page, const Timeline& timeline);

}  // namespace rlinsight
