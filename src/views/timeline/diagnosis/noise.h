#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight {

// How much a worker's distance from its peers changes from one step to the next. One that is always slow
// does not raise it, so it tells a culprit from a worker that was unlucky once.
class StepNoise {
 public:
  // Call it in order of step.
  void add(std::uint32_t stage, std::int64_t who, Nanos own, Nanos median) {
    if (median <= 0) return;
    const double share = static_cast<double>(own - median) / static_cast<double>(median);
    const auto [latest, is_first] = latest_.try_emplace({stage, who}, share);
    if (!is_first) changes_.push_back(std::abs(share - latest->second));
    latest->second = share;
  }

  [[nodiscard]] std::size_t changes() const { return changes_.size(); }

  // As a share of the median: the standard deviation that normal noise with the same median change has.
  [[nodiscard]] double deviation() const { return change_at(2) / 0.954; }
  // The same by the change that a third stay below, which a few ranks that take turns at being slow do not
  // raise.
  [[nodiscard]] double quiet_deviation() const { return change_at(3) / 0.609; }

 private:
  [[nodiscard]] double change_at(std::size_t divisor) const {
    if (changes_.empty()) return 0;
    std::vector<double> sorted = changes_;
    const auto wanted = sorted.begin() + static_cast<std::ptrdiff_t>((sorted.size() - 1) / divisor);
    std::ranges::nth_element(sorted, wanted);
    return *wanted;
  }

  boost::unordered_flat_map<std::pair<std::uint32_t, std::int64_t>, double> latest_;
  std::vector<double> changes_;
};

// Whether a worker's excesses over its peers, one share for each step, are significant: one reaches
// `certain`, or their sum is 5 standard deviations of the sum of that much noise. With a deviation of 0.02,
// four steps need a sum of 0.2.
inline bool beyond_noise(const std::vector<double>& shares, double deviation, double certain) {
  constexpr double kDeviations = 5;
  double sum = 0;
  for (const double share : shares) sum += share;
  return std::ranges::max(shares) >= certain ||
         sum >= kDeviations * deviation * std::sqrt(static_cast<double>(shares.size()));
}

}  // namespace rlinsight
