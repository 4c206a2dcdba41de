#include "rlinsight/trace/hand_over.h"

#include <utility>

namespace rlinsight {

HandOver::HandOver(const Trace& trace, const ThreadCalls& calls, std::int64_t process) {
  for (const ThreadId id : calls.ids()) {
    if (trace.threads[id].process != process) continue;
    ThreadWorkFinder finder(trace);
    for (const HostCall& call : calls[id]) finder.add(call);
    add_thread(id, finder.take());
  }
}

void HandOver::add_thread(ThreadId id, ThreadWork work) {
  if (work.nodes.length() > 0) autograd_.push_back(id);
  threads_.emplace(id, std::move(work));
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
