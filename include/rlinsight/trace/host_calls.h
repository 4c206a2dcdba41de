// The calls of each host thread of a capture, whatever kind of event recorded them.
#pragma once

#include <cstdint>
#include <span>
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

inline HostCall call_of(const HostOp& op) {
  using enum HostFrameKind;
  return {op.time, op.name,
          op.kind == HostOpKind::Python    ? Python
          : op.kind == HostOpKind::Runtime ? Runtime
                                           : Operator};
}

inline bool starts_outside(Interval one, Interval other) {
  return one.start != other.start ? one.start < other.start : one.end > other.end;
}

std::span<const HostOp> ops_of_thread(const Trace& trace, ThreadId thread);

// By start, with callers before the calls that they make. A range encloses an op with the same times.
using ThreadCalls = IdTable<ThreadId, std::vector<HostCall>>;

ThreadCalls calls_of(const Trace& trace);
// Only those that are ranges.
ThreadCalls annotations_of(const Trace& trace);

// How the name of a node of autograd's graph starts.
inline constexpr std::string_view kAutogradNode = "autograd::engine::evaluate_function";

// Whether it blocks its thread until the device has got somewhere: "cudaStreamSynchronize".
bool is_synchronisation(std::string_view runtime_call);

// When torch misses a call's return, the call runs to the end of the capture, over everything after it. This
// ends such calls of one thread, and returns how many there were.
std::uint64_t end_unclosed_calls(const Trace& trace, std::vector<HostCall>& calls);

}  // namespace rlinsight
