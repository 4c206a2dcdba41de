// The calls of each host thread of a capture, whatever kind of event recorded them.
#pragma once

#include <cstdint>
#include <string_view>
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

// Without the Python calls that are shorter than `shortest_python`.
ThreadCalls calls_of(const Trace& trace, Nanos shortest_python = 0);

// How the name of a node of autograd's graph starts.
inline constexpr std::string_view kAutogradNode = "autograd::engine::evaluate_function";

// Whether it blocks its thread until the device has got somewhere: "cudaStreamSynchronize".
bool is_synchronisation(std::string_view runtime_call);

// When torch misses a call's return, the call runs to the end of the capture, over everything after it. This
// ends such calls of one thread, and returns how many there were.
std::uint64_t end_unclosed_calls(const Trace& trace, std::vector<HostCall>& calls);

}  // namespace rlinsight
