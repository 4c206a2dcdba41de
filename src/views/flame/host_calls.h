// The calls of each host thread of a capture, whatever kind of event recorded them.
#pragma once

#include <cstdint>
#include <vector>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

enum class HostFrameKind : std::uint8_t { Operator, Python, Runtime, Annotation };

struct HostCall {
  Interval time;
  NameId name = 0;
  HostFrameKind kind = HostFrameKind::Operator;
  bool may_overlap = false;  // an NVTX start/end range need not nest
};

// By start, with callers before the calls that they make. A range encloses an op with the same times.
using ThreadCalls = IdTable<ThreadId, std::vector<HostCall>>;

ThreadCalls calls_of(const Trace& trace);

// When torch misses a call's return, the call runs to the end of the capture, over everything after it. This
// ends such calls of one thread, and returns how many there were.
std::uint64_t end_unclosed_calls(const Trace& trace, std::vector<HostCall>& calls);

}  // namespace rlinsight
