#pragma once

#include "../replay/replay.h"
#include "../timeline.h"
#include "rlinsight/report/perfetto_writer.h"

namespace rlinsight::perfetto {

// A slice for each leg of each step's critical path; no track if there is none.
void add_path_track(Writer& writer, const Track& track, const Timeline& timeline, const Replay& replay);

}  // namespace rlinsight::perfetto
