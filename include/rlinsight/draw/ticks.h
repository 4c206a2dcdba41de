#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight {

// The smallest of 1, 2, 5, 10, 20, ... that cuts `length` into at most `most_parts`.
std::int64_t nice_step(std::int64_t length, int most_parts);

// The multiples of `step` from `first` to `last`, neither of which is negative.
std::vector<std::int64_t> multiples_within(std::int64_t first, std::int64_t last, std::int64_t step);

struct TimeTicks {
  Nanos step = 1;
  Nanos unit = 1;
  std::string_view unit_name;  // "ms"

  // In the unit, exact, and with as many decimals as the step has: "1.50".
  [[nodiscard]] std::string label(Nanos time) const;
};

// Round ticks for an axis that shows `length` of time and counts up to `largest`.
TimeTicks time_ticks(Nanos length, Nanos largest, int most_parts);

}  // namespace rlinsight
