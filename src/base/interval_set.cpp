#include "rlinsight/base/interval_set.h"

#include <algorithm>

namespace rlinsight {

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  if (intervals.empty()) {
    // Most sets are empty. Without an owner, their copies count no references either.
    static const Data kEmpty{{}, {0}};
    data_ = {std::shared_ptr<const Data>(), &kEmpty};
    return;
  }
  if (!std::ranges::is_sorted(intervals, {}, &Interval::start))
    std::ranges::sort(intervals, {}, &Interval::start);
  std::size_t kept = 0;
  for (const Interval next : intervals) {
    if (next.length() <= 0) continue;
    if (kept > 0 && next.start <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, next.end);
    } else {
      intervals[kept++] = next;
    }
  }
  const bool much_was_merged = kept < intervals.size() / 3 * 2;
  intervals.resize(kept);
  if (much_was_merged) intervals.shrink_to_fit();

  std::vector<Nanos> sums;
  sums.reserve(kept / kPartsPerSum + 1);
  sums.push_back(0);
  Nanos sum = 0;
  for (std::size_t i = 0; i < kept; ++i) {
    sum += intervals[i].length();
    if ((i + 1) % kPartsPerSum == 0) sums.push_back(sum);
  }
  data_ = std::make_shared<const Data>(Data{std::move(intervals), std::move(sums)});
}

Nanos IntervalSet::length_of_first(std::size_t count) const {
  Nanos length = data_->sums[count / kPartsPerSum];
  for (std::size_t i = count - count % kPartsPerSum; i < count; ++i) length += parts()[i].length();
  return length;
}

IntervalSet IntervalSet::united(const IntervalSet& other) const {
  std::vector<Interval> both(parts().size() + other.parts().size());
  std::ranges::merge(parts(), other.parts(), both.begin(), {}, &Interval::start, &Interval::start);
  return IntervalSet(std::move(both));
}

IntervalSet IntervalSet::without(const IntervalSet& other) const {
  if (other.parts().empty()) return *this;
  std::vector<Interval> rest;
  auto hole = other.parts().begin();
  for (Interval part : parts()) {
    while (hole != other.parts().end() && hole->end <= part.start) ++hole;
    for (auto next = hole; next != other.parts().end() && next->start < part.end; ++next) {
      if (next->start > part.start) rest.push_back({part.start, next->start});
      part.start = next->end;
    }
    if (part.start < part.end) rest.push_back(part);
  }
  return IntervalSet(std::move(rest));
}

Nanos IntervalSet::length_before(Nanos moment) const {
  const auto part = std::ranges::upper_bound(parts(), moment, {}, &Interval::end);
  const Nanos whole_parts = length_of_first(static_cast<std::size_t>(part - parts().begin()));
  return whole_parts + (part == parts().end() ? 0 : std::max<Nanos>(moment - part->start, 0));
}

Nanos IntervalSet::length_within(Interval range) const {
  return length_before(range.end) - length_before(range.start);
}

std::span<const Interval> IntervalSet::parts_within(Interval range) const {
  const auto first = std::ranges::upper_bound(parts(), range.start, {}, &Interval::end);
  return {first, std::ranges::lower_bound(first, parts().end(), range.end, {}, &Interval::start)};
}

Interval IntervalSet::extent_within(Interval range) const {
  const std::span<const Interval> inside = parts_within(range);
  if (inside.empty()) return {};
  return {std::max(inside.front().start, range.start), std::min(inside.back().end, range.end)};
}

}  // namespace rlinsight
