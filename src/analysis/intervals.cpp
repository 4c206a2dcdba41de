#include "rlinsight/analysis/intervals.h"

#include <algorithm>
#include <cmath>

namespace rlinsight {

IntervalSet::IntervalSet(std::vector<Interval> intervals) : parts_(std::move(intervals)) {
  if (!std::ranges::is_sorted(parts_, {}, &Interval::start)) std::ranges::sort(parts_, {}, &Interval::start);
  std::size_t kept = 0;
  for (const Interval next : parts_) {
    if (next.length() <= 0) continue;
    if (kept > 0 && next.start <= parts_[kept - 1].end) {
      parts_[kept - 1].end = std::max(parts_[kept - 1].end, next.end);
    } else {
      parts_[kept++] = next;
    }
  }
  const bool much_was_merged = kept < parts_.size() / 3 * 2;
  parts_.resize(kept);
  if (much_was_merged) parts_.shrink_to_fit();
  sums_.reserve(kept / kPartsPerSum + 1);
  for (std::size_t next = kPartsPerSum; next <= kept; next += kPartsPerSum)
    sums_.push_back(length_of_first(next - 1) + parts_[next - 1].length());
}

Nanos IntervalSet::length_of_first(std::size_t parts) const {
  Nanos length = sums_[parts / kPartsPerSum];
  for (std::size_t i = parts - parts % kPartsPerSum; i < parts; ++i) length += parts_[i].length();
  return length;
}

IntervalSet IntervalSet::united(const IntervalSet& other) const {
  std::vector<Interval> both(parts_.size() + other.parts_.size());
  std::ranges::merge(parts_, other.parts_, both.begin(), {}, &Interval::start, &Interval::start);
  return IntervalSet(std::move(both));
}

IntervalSet IntervalSet::without(const IntervalSet& other) const {
  std::vector<Interval> rest;
  auto hole = other.parts_.begin();
  for (Interval part : parts_) {
    while (hole != other.parts_.end() && hole->end <= part.start) ++hole;
    for (auto next = hole; next != other.parts_.end() && next->start < part.end; ++next) {
      if (next->start > part.start) rest.push_back({part.start, next->start});
      part.start = next->end;
    }
    if (part.start < part.end) rest.push_back(part);
  }
  return IntervalSet(std::move(rest));
}

Nanos IntervalSet::length_before(Nanos moment) const {
  const auto part = std::ranges::upper_bound(parts_, moment, {}, &Interval::end);
  const Nanos whole_parts = length_of_first(static_cast<std::size_t>(part - parts_.begin()));
  return whole_parts + (part == parts_.end() ? 0 : std::max<Nanos>(moment - part->start, 0));
}

Nanos IntervalSet::length_within(Interval range) const {
  return length_before(range.end) - length_before(range.start);
}

Interval IntervalSet::extent_within(Interval range) const {
  const auto first = std::ranges::upper_bound(parts_, range.start, {}, &Interval::end);
  const auto after = std::ranges::lower_bound(parts_, range.end, {}, &Interval::start);
  if (first >= after) return {};
  return {std::max(first->start, range.start), std::min(std::prev(after)->end, range.end)};
}

Nanos percentile(std::vector<Nanos> values, double percent) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  const double position = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const Nanos step = values[std::min(below + 1, values.size() - 1)] - values[below];
  return values[below] + std::llround(static_cast<double>(step) * (position - static_cast<double>(below)));
}

}  // namespace rlinsight
