#pragma once

#include <span>

#include "../process_work.h"
#include "../timeline.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Of the larger buffer, or RecordedCall::kAbsent.
std::int64_t bytes_of_call(const CollectiveCall& call);
// The global rank at the other side of a send or receive.
std::optional<std::int64_t> peer_of_call(const Trace& trace, const CollectiveCall& call);

// Adds the calls of one process to `calls`, and fills in what its spans need for the graph.
void record_calls(const Trace& trace, std::int64_t process, const ProcessWork& work, std::span<Span> spans,
                  CaptureCalls& calls);

}  // namespace rlinsight
