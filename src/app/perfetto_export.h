#pragma once

#include "views.h"

namespace rlinsight {

// rl_timeline.pftrace. It reads each capture a second time, since the timeline keeps only a digest of it.
Output timeline_perfetto_output(const Config& config, const Timeline& timeline);

Output schedule_perfetto_output(const Schedule& schedule);

}  // namespace rlinsight
