#pragma once

#include <vector>

#include "process_work.h"

namespace rlinsight {

// Divides a span by the job's own outermost annotations. `time` is the span's, with its work. Empty where
// they would say nothing: one around everything, or only slivers.
std::vector<Phase> phases_of(const Trace& trace, const HostSpan& span, Interval time,
                             const ProcessWork& work);

// Adds a phase's time to that of the same name.
void add_phase(std::vector<Phase>& phases, const Phase& more);

}  // namespace rlinsight
