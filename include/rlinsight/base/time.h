#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

namespace rlinsight {

// All times are integers: a double is 250 ns coarse at epoch microseconds.
using Nanos = std::int64_t;

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
// Parsers refuse times beyond this (the year 2116), so that the difference of any two fits.
inline constexpr Nanos kLatestTime = std::numeric_limits<Nanos>::max() / 2;

struct Interval {
  Nanos start = 0;
  Nanos end = 0;

  [[nodiscard]] Nanos length() const { return end - start; }
  [[nodiscard]] bool contains(Interval other) const { return start <= other.start && other.end <= end; }
  [[nodiscard]] Interval shifted(Nanos by) const { return {start + by, end + by}; }
  // Empty, at the nearer end of `bounds`, if it lies outside them.
  [[nodiscard]] Interval clipped_to(Interval bounds) const {
    return {std::clamp(start, bounds.start, bounds.end), std::clamp(end, bounds.start, bounds.end)};
  }
  friend auto operator<=>(const Interval&, const Interval&) = default;
};

// The smallest interval that covers everything added to it.
class Extent {
 public:
  void add(Interval interval) {
    hull_.start = std::min(hull_.start, interval.start);
    hull_.end = std::max(hull_.end, interval.end);
  }
  [[nodiscard]] bool empty() const { return hull_.end < hull_.start; }
  [[nodiscard]] Interval interval() const { return empty() ? Interval{} : hull_; }

 private:
  Interval hull_{std::numeric_limits<Nanos>::max(), std::numeric_limits<Nanos>::min()};
};

// Milliseconds as exact decimal text, without trailing zeros: "14.815016", "800".
std::string exact_millis(Nanos time);

// Three or four digits and a unit, for people: "1.60 s", "14.8 ms", "950 ns".
std::string human_duration(Nanos time);

// "2026-04-01 21:39:10 UTC".
std::string utc_text(Nanos epoch);

}  // namespace rlinsight
