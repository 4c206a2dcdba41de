#pragma once

#include <optional>
#include <vector>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

// gloo runs a call on a thread of its own. The job's threads hand it over, and may work on beside it.
struct GlooCall {
  CollectiveId id{};
  Nanos issued = 0;
  std::optional<Interval> wait;  // in which the job stood still until the call ended
};

// By their issue.
std::vector<GlooCall> gloo_calls_of(const Trace& trace, std::int64_t process);

}  // namespace rlinsight
