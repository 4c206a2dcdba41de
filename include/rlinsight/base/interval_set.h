#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight {

// A set of moments, as sorted intervals that neither overlap nor touch. It never changes, so copies
// share their intervals.
class IntervalSet {
 public:
  IntervalSet() : IntervalSet(std::vector<Interval>()) {}
  explicit IntervalSet(std::vector<Interval> intervals);  // their union

  [[nodiscard]] IntervalSet united(const IntervalSet& other) const;
  [[nodiscard]] IntervalSet without(const IntervalSet& other) const;

  [[nodiscard]] const std::vector<Interval>& parts() const { return data_->parts; }
  [[nodiscard]] Nanos length() const { return length_of_first(parts().size()); }
  // These take logarithmic time.
  [[nodiscard]] bool contains(Nanos moment) const { return !parts_within({moment, moment + 1}).empty(); }
  [[nodiscard]] std::span<const Interval> parts_within(Interval range) const;  // or reaching into it
  [[nodiscard]] Nanos length_within(Interval range) const;
  [[nodiscard]] Interval extent_within(Interval range) const;

 private:
  // A running sum for every part would add half to the memory of millions of kernels.
  static constexpr std::size_t kPartsPerSum = 8;

  [[nodiscard]] Nanos length_of_first(std::size_t count) const;
  [[nodiscard]] Nanos length_before(Nanos moment) const;

  struct Data {
    std::vector<Interval> parts;
    std::vector<Nanos> sums;  // entry i is the length of the first i * kPartsPerSum parts
  };
  std::shared_ptr<const Data> data_;
};

}  // namespace rlinsight
