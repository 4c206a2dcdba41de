#include "rlinsight/draw/ticks.h"

#include <algorithm>

namespace rlinsight {
namespace {

constexpr Nanos kTickMinute = 60 * kSecond;
constexpr Nanos kTickHour = 60 * kTickMinute;

std::int64_t divided_up(std::int64_t value, std::int64_t divisor) {
  return value / divisor + static_cast<std::int64_t>(value % divisor > 0);
}

}  // namespace

std::int64_t nice_step(std::int64_t length, int most_parts) {
  const std::int64_t least = std::min(divided_up(length, std::max(most_parts, 1)), kLatestTime);
  for (std::int64_t power = 1;; power *= 10) {
    for (const int digit : {1, 2, 5}) {
      if (digit * power >= least) return digit * power;
    }
  }
}

std::vector<std::int64_t> multiples_within(std::int64_t first, std::int64_t last, std::int64_t step) {
  std::vector<std::int64_t> multiples;
  for (std::int64_t i = divided_up(first, step); i <= last / step; ++i) multiples.push_back(i * step);
  return multiples;
}

std::string TimeTicks::label(Nanos time) const {
  std::string text = std::to_string(time / unit);
  if (step % unit != 0) text += '.';
  for (Nanos place = unit; step % place != 0; place /= 10)
    text += std::to_string(time % place / (place / 10));
  return text;
}

TimeTicks time_ticks(Nanos length, Nanos largest, int most_parts) {
  const auto in_whole = [&](Nanos unit, std::string_view name) {
    return TimeTicks{nice_step(divided_up(length, unit), most_parts) * unit, unit, name};
  };
  const Nanos step = nice_step(length, most_parts);
  if (step > 50 * kTickMinute) return in_whole(kTickHour, "h");
  if (step > 50 * kSecond) return in_whole(kTickMinute, "min");
  if (largest >= 2 * kSecond) return {step, kSecond, "s"};
  if (largest >= 2 * kMillisecond) return {step, kMillisecond, "ms"};
  if (largest >= 2 * kMicrosecond) return {step, kMicrosecond, "µs"};
  return {step, 1, "ns"};
}

}  // namespace rlinsight
