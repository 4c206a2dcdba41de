#pragma once

#include <span>

#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/search_near.h"

namespace rlinsight {

// Measures within a set, which must outlive it. It is faster than the set itself where each question is close
// to the one before.
class IntervalCursor {
 public:
  explicit IntervalCursor(const IntervalSet& set) : set_(&set), parts_(set.parts()) {}

  Nanos length_within(Interval range) {
    constexpr std::size_t kMostAdded = 16;
    next_ = partition_point_near(parts_, next_, [&](Interval part) { return part.end <= range.start; });
    Nanos length = 0;
    for (std::size_t added = 0; next_ < parts_.size() && parts_[next_].start < range.end; ++next_) {
      if (++added > kMostAdded) return set_->length_within(range);
      length += std::min(parts_[next_].end, range.end) - std::max(parts_[next_].start, range.start);
    }
    return length;
  }

  Nanos length_before(Nanos moment) {
    before_ += moment < moment_ ? -length_within({moment, moment_}) : length_within({moment_, moment});
    moment_ = moment;
    return before_;
  }

 private:
  const IntervalSet* set_;
  std::span<const Interval> parts_;
  std::size_t next_ = 0;
  Nanos moment_ = -kLatestTime;
  Nanos before_ = 0;  // the set's length until that moment
};

}  // namespace rlinsight
