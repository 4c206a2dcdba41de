#include "rlinsight/trace/hand_over.h"

#include <algorithm>

namespace rlinsight {
namespace {

void add_outermost(std::vector<Interval>& times, Interval time) {
  if (times.empty() || times.back().end < time.end) times.push_back(time);
}

ThreadWork work_of_thread(const Trace& trace, const std::vector<HostCall>& calls) {
  std::vector<Interval> recorded;
  std::vector<Interval> nodes;
  std::size_t operators = 0;
  for (const HostCall& call : calls) {
    add_outermost(recorded, call.time);
    const bool in_node = !nodes.empty() && call.time.start < nodes.back().end;
    if (in_node || call.kind == HostFrameKind::Python || call.kind == HostFrameKind::Runtime) continue;
    if (trace.names[call.name].starts_with(kAutogradNode)) {
      nodes.push_back(call.time);
    } else {
      ++operators;
    }
  }
  const auto is_runtime = [](const HostCall& call) { return call.kind == HostFrameKind::Runtime; };
  return {IntervalSet(std::move(recorded)), IntervalSet(std::move(nodes)), operators,
          std::ranges::all_of(calls, is_runtime)};
}

}  // namespace

HandOver::HandOver(const Trace& trace, const ThreadCalls& calls, std::int64_t process) {
  for (const ThreadId id : calls.ids()) {
    if (trace.threads[id].process != process) continue;
    const ThreadWork& work = threads_.emplace(id, work_of_thread(trace, calls[id])).first->second;
    if (work.nodes.length() > 0) autograd_.push_back(id);
  }
}

std::vector<ThreadShare> HandOver::shares_of(const LaunchWait& wait) const {
  std::vector<ThreadShare> shares;
  const auto launcher = threads_.find(wait.thread);
  if (launcher == threads_.end()) return shares;
  Interval rest = wait.time;
  const auto give_until = [&](Nanos end, ThreadId thread) {
    if (rest.start < end) shares.push_back({thread, {rest.start, end}});
    rest.start = end;
  };
  if (launcher->second.nodes.parts_within(rest).empty()) {
    for (const ThreadId other : autograd_) {
      const Interval backward = threads_.at(other).nodes.extent_within(rest);
      if (backward.length() <= 0) continue;
      give_until(backward.start, wait.thread);
      give_until(backward.end, other);
    }
  }
  // Autograd's thread can launch nothing until the thread before it has called backward.
  const Interval awake = launcher->second.recorded.extent_within(rest);
  if (wait.previous && *wait.previous != wait.thread && awake.length() > 0)
    give_until(awake.start, *wait.previous);
  give_until(rest.end, wait.thread);
  return shares;
}

}  // namespace rlinsight
