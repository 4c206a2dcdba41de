#include "rlinsight/trace/host_calls.h"

#include <algorithm>
#include <set>

#include "rlinsight/base/text.h"
#include "rlinsight/trace/spans.h"
#include "wait_calls.h"

namespace rlinsight {
namespace host_calls {
namespace {

// Old traces round a start and a duration to a microsecond each.
constexpr Nanos kRounding = 2 * kMicrosecond;

bool is_python(const HostCall& call) { return call.kind == HostFrameKind::Python; }

void drop_ended(std::vector<const HostCall*>& open, Nanos now) {
  while (!open.empty() && open.back()->time.end <= now) open.pop_back();
}

bool ends_profiling(std::string_view name) {
  return contains(name, "profiler.py(") &&
         (name.ends_with("): __exit__") || name.ends_with("): stop") || name.ends_with("): step"));
}

// A Python call cannot outlast the one that made it. `unclosed` gets the built-ins that are open at the
// `last` moment and seem to call a built-in or to end the profiling, which only Python code does.
std::uint64_t end_with_python_callers(const Trace& trace, std::vector<HostCall>& calls, Nanos last,
                                      std::set<NameId>& unclosed) {
  const auto is_built_in = [&](const HostCall& call) {
    return trace.names[call.name].starts_with("<built-in ");
  };
  std::uint64_t count = 0;
  std::vector<const HostCall*> open;
  for (HostCall& call : calls) {
    if (!is_python(call)) continue;
    // With rounded times, a call can seem to start just before the end of the one before it.
    const Nanos start = call.time.start + (call.time.end == last ? 0 : kRounding);
    drop_ended(open, std::max(call.time.start, std::min(start, call.time.end - 1)));
    if (!open.empty()) {
      const HostCall& caller = *open.back();
      if (caller.time.end == last && is_built_in(caller) &&
          (is_built_in(call) || ends_profiling(trace.names[call.name])))
        unclosed.insert(caller.name);
      if (call.time.end > caller.time.end + kRounding) {
        call.time.end = caller.time.end;
        ++count;
      }
    }
    open.push_back(&call);
  }
  return count;
}

// Their callers never returned either, so the next Python call is the only sign of their end.
std::uint64_t end_at_next_python_call(std::vector<HostCall>& calls, Nanos last,
                                      const std::set<NameId>& unclosed) {
  std::uint64_t count = 0;
  HostCall* open = nullptr;
  for (HostCall& call : calls) {
    if (!is_python(call)) continue;
    if (open != nullptr) {
      open->time.end = call.time.start;
      ++count;
    }
    open = call.time.end == last && unclosed.contains(call.name) ? &call : nullptr;
  }
  return count;
}

// An annotation starts inside the call that opens it, and may go on through the profiler's steps.
bool must_end_within(const Trace& trace, const HostCall& call, const HostCall& caller) {
  const std::string& name = trace.names[caller.name];
  return !call.may_overlap && !caller.may_overlap && !contains(name, "record_function_enter") &&
         !is_profiler_step(trace.names[call.name]) &&
         (call.kind != HostFrameKind::Annotation || !is_profiler_step(name));
}

// Whether a call that reaches the `last` moment starts within one that does not. In most captures none does.
bool any_outlasts_caller(const std::vector<HostCall>& calls, Nanos last) {
  Nanos latest_end = -kLatestTime;
  for (const HostCall& call : calls) {
    if (call.time.end == last && call.time.start < latest_end) return true;
    if (call.time.end < last) latest_end = std::max(latest_end, call.time.end);
  }
  return false;
}

// Operators and annotations can outlast their callers, so only those that reach the `last` moment are ended.
std::uint64_t end_with_callers(const Trace& trace, std::vector<HostCall>& calls, Nanos last) {
  if (!any_outlasts_caller(calls, last)) return 0;
  std::uint64_t count = 0;
  std::vector<const HostCall*> open;
  std::vector<const HostCall*> open_without_python;
  for (HostCall& call : calls) {
    drop_ended(open, call.time.start);
    drop_ended(open_without_python, call.time.start);
    const auto& callers = call.kind == HostFrameKind::Annotation ? open_without_python : open;
    if (!is_python(call) && call.time.end == last && !callers.empty()) {
      const HostCall& caller = *callers.back();
      const bool covers_later_calls = caller.time.end < last && caller.time.end <= calls.back().time.start;
      if (covers_later_calls && must_end_within(trace, call, caller)) {
        call.time.end = caller.time.end;
        ++count;
      }
    }
    open.push_back(&call);
    if (!is_python(call)) open_without_python.push_back(&call);
  }
  return count;
}

}  // namespace
}  // namespace host_calls

bool is_synchronisation(std::string_view runtime_call) {
  const WaitCall call = wait_call_named(runtime_call);
  return call == WaitCall::SyncDevice || call == WaitCall::SyncStream || call == WaitCall::SyncEvent ||
         call == WaitCall::SyncCopy;
}

std::span<const HostOp> ops_of_thread(const Trace& trace, ThreadId thread) {
  return std::ranges::equal_range(trace.host_ops, thread, {}, [](const HostOp& op) { return op.thread; });
}

ThreadCalls annotations_of(const Trace& trace) {
  ThreadCalls calls(trace.threads.size());
  for (const HostRange& range : trace.ranges) {
    if (const auto thread = find_thread(trace, range.process, range.thread))
      calls[*thread].push_back({range.time, range.name, HostFrameKind::Annotation, range.always_span});
  }
  return calls;
}

ThreadCalls calls_of(const Trace& trace) {
  ThreadCalls calls = annotations_of(trace);
  for (const ThreadId id : calls.ids()) {
    const std::span<const HostOp> ops = ops_of_thread(trace, id);
    std::vector<HostCall>& of_thread = calls[id];
    const auto ranges = std::ssize(of_thread);
    of_thread.reserve(of_thread.size() + ops.size());
    for (const HostOp& op : ops) of_thread.push_back(call_of(op));
    std::ranges::inplace_merge(of_thread, of_thread.begin() + ranges, starts_outside, &HostCall::time);
  }
  return calls;
}

std::uint64_t end_unclosed_calls(const Trace& trace, std::vector<HostCall>& calls) {
  // Python's tracer stops at another moment than the rest of the profiler.
  Nanos last_of_python = -kLatestTime;
  Nanos last_of_others = -kLatestTime;
  for (const HostCall& call : calls) {
    Nanos& last = host_calls::is_python(call) ? last_of_python : last_of_others;
    last = std::max(last, call.time.end);
  }
  std::set<NameId> unclosed;
  std::uint64_t count = host_calls::end_with_python_callers(trace, calls, last_of_python, unclosed);
  if (!unclosed.empty()) count += host_calls::end_at_next_python_call(calls, last_of_python, unclosed);
  return count + host_calls::end_with_callers(trace, calls, last_of_others);
}

}  // namespace rlinsight
