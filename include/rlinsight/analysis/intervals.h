#pragma once

#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight {

// A set of moments, as sorted intervals that neither overlap nor touch.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(std::vector<Interval> intervals);  // their union

  [[nodiscard]] IntervalSet united(const IntervalSet& other) const;
  [[nodiscard]] IntervalSet without(const IntervalSet& other) const;

  [[nodiscard]] const std::vector<Interval>& parts() const { return parts_; }
  [[nodiscard]] Nanos length() const { return length_of_first(parts_.size()); }
  // These two take logarithmic time.
  [[nodiscard]] Nanos length_within(Interval range) const;
  [[nodiscard]] Interval extent_within(Interval range) const;

  [[nodiscard]] Nanos length_before(Nanos moment) const;

 private:
  // A running sum for every part would add half to the memory of millions of kernels.
  static constexpr std::size_t kPartsPerSum = 8;

  [[nodiscard]] Nanos length_of_first(std::size_t parts) const;

  std::vector<Interval> parts_;
  std::vector<Nanos> sums_{0};  // entry i is the length of the first i * kPartsPerSum parts
};

// Interpolates between neighbours, as numpy does. `values` need not be sorted; 0 if it is empty.
Nanos percentile(std::vector<Nanos> values, double percent);
inline Nanos median(std::vector<Nanos> values) { return percentile(std::move(values), 50); }

}  // namespace rlinsight
