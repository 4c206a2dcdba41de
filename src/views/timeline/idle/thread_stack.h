#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "call_list.h"

namespace rlinsight::idle {

// The outermost call first. As calls need not nest, some before the last may have ended.
using Stack = std::span<const HostCall>;

// Goes through the calls of one thread, once.
class ThreadStack {
 public:
  explicit ThreadStack(const CallList& calls) : calls_(calls) {}

  // Visits the stack of each call that reaches into `time`, callers first. It does not go back before the end
  // of the previous walk.
  template <typename Visit>
  void walk(Interval time, const Visit& visit) {
    now_ = std::max(now_, time.start);
    drop_ended(now_);
    calls_.read(place_, now_, now_ + 1, [&](const HostCall& call) {
      if (open_.size() < kDeepest) open_.push_back(call);
    });
    for (std::size_t depth = 1; depth <= open_.size(); ++depth) visit(Stack(open_).first(depth));
    calls_.read(place_, CallList::kEver, time.end, [&](const HostCall& call) {
      while (!open_.empty() && open_.back().time.end <= call.time.start) open_.pop_back();
      if (open_.size() == kDeepest) drop_ended(call.time.start);
      if (open_.size() == kDeepest) return;
      open_.push_back(call);
      visit(Stack(open_));
    });
    now_ = std::max(now_, time.end);
  }

 private:
  static constexpr std::size_t kDeepest = 512;  // it bounds the time of a walk

  void drop_ended(Nanos moment) {
    std::erase_if(open_, [moment](const HostCall& call) { return call.time.end <= moment; });
  }

  const CallList& calls_;
  CallList::Place place_;
  std::vector<HostCall> open_;
  Nanos now_ = -kLatestTime;
};

}  // namespace rlinsight::idle
