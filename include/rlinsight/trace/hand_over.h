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

struct ThreadShare {
  ThreadId thread{};
  Interval time;
};

class HandOver {
 public:
  HandOver(const Trace& trace, const ThreadCalls& calls, std::int64_t process);

  [[nodiscard]] const std::map<ThreadId, ThreadWork>& threads() const { return threads_; }

  // By time. A wait belongs to the thread that launches next, unless that is itself waiting for another.
  [[nodiscard]] std::vector<ThreadShare> shares_of(const LaunchWait& wait) const;

 private:
  std::map<ThreadId, ThreadWork> threads_;
  std::vector<ThreadId> autograd_;
};

}  // namespace rlinsight
