#pragma once

#include <span>

#include "../timeline.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Adds the calls of one process to `calls`, and fills in what its spans need for the graph. `activity` is
// that of all its devices.
void record_calls(const Trace& trace, std::int64_t process, const Activity& activity, std::span<Span> spans,
                  CaptureCalls& calls);

}  // namespace rlinsight
