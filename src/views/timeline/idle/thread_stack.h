#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "rlinsight/trace/host_calls.h"

namespace rlinsight::idle {

// The outermost call first. As calls need not nest, some before the last may have ended.
using Stack = std::span<const HostCall* const>;

// Goes through the calls of one thread, once.
class ThreadStack {
 public:
  explicit ThreadStack(std::span<const HostCall> calls) : rest_(calls) {}

  // Visits the stack of each call that reaches into `time`, callers first. It does not go back before the end
  // of the previous walk.
  template <typename Visit>
  void walk(Interval time, const Visit& visit) {
    now_ = std::max(now_, time.start);
    drop_ended(now_);
    for (; !rest_.empty() && rest_.front().time.start <= now_; rest_ = rest_.subspan(1)) {
      if (rest_.front().time.end > now_ && open_.size() < kDeepest) open_.push_back(&rest_.front());
    }
    for (std::size_t depth = 1; depth <= open_.size(); ++depth) visit(Stack(open_).first(depth));
    for (; !rest_.empty() && rest_.front().time.start < time.end; rest_ = rest_.subspan(1)) {
      const HostCall& call = rest_.front();
      while (!open_.empty() && open_.back()->time.end <= call.time.start) open_.pop_back();
      if (open_.size() == kDeepest) drop_ended(call.time.start);
      if (open_.size() == kDeepest) continue;
      open_.push_back(&call);
      visit(Stack(open_));
    }
    now_ = std::max(now_, time.end);
  }

 private:
  static constexpr std::size_t kDeepest = 512;  // it bounds the time of a walk

  void drop_ended(Nanos moment) {
    std::erase_if(open_, [moment](const HostCall* call) { return call->time.end <= moment; });
  }

  std::span<const HostCall> rest_;
  std::vector<const HostCall*> open_;
  Nanos now_ = -kLatestTime;
};

}  // namespace rlinsight::idle
