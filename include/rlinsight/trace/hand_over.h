// Which thread keeps a device waiting, where several take turns to launch: the job's own, and autograd's.
#pragma once

#include <map>
#include <vector>

#include "rlinsight/trace/host_calls.h"
#include "rlinsight/trace/launches.h"

namespace rlinsight {

struct ThreadWork {
  IntervalSet recorded;
  IntervalSet nodes;          // of autograd's graph
  std::size_t operators = 0;  // outside those
  bool only_runtime = false;
};

// Takes the calls of one thread in order.
class ThreadWorkFinder {
 public:
  explicit ThreadWorkFinder(const Trace& trace) : trace_(trace) {}

  void add(const HostCall& call) {
    if (recorded_.empty() || recorded_.back().end < call.time.end) recorded_.push_back(call.time);
    if (call.kind == HostFrameKind::Runtime) return;
    only_runtime_ = false;
    if (call.kind == HostFrameKind::Python || (!nodes_.empty() && call.time.start < nodes_.back().end))
      return;
    if (trace_.names[call.name].starts_with(kAutogradNode)) {
      nodes_.push_back(call.time);
    } else {
      ++operators_;
    }
  }

  ThreadWork take() {
    return {IntervalSet(std::move(recorded_)), IntervalSet(std::move(nodes_)), operators_, only_runtime_};
  }

 private:
  const Trace& trace_;
  std::vector<Interval> recorded_;
  std::vector<Interval> nodes_;
  std::size_t operators_ = 0;
  bool only_runtime_ = true;
};

struct ThreadShare {
  ThreadId thread{};
  Interval time;
};

class HandOver {
 public:
  HandOver() = default;
  HandOver(const Trace& trace, const ThreadCalls& calls, std::int64_t process);

  // In order of their ids.
  void add_thread(ThreadId id, ThreadWork work);

  [[nodiscard]] const std::map<ThreadId, ThreadWork>& threads() const { return threads_; }

  // By time. A wait belongs to the thread that launches next, unless that is itself waiting for another.
  [[nodiscard]] std::vector<ThreadShare> shares_of(const LaunchWait& wait) const;

 private:
  std::map<ThreadId, ThreadWork> threads_;
  std::vector<ThreadId> autograd_;
};

}  // namespace rlinsight
