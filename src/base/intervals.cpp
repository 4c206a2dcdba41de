#include "rlinsight/base/intervals.h"

#include <algorithm>
#include <cmath>

namespace rlinsight {

Nanos percentile(std::vector<Nanos> values, double percent) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  const double position = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const Nanos step = values[std::min(below + 1, values.size() - 1)] - values[below];
  return values[below] + std::llround(static_cast<double>(step) * (position - static_cast<double>(below)));
}

}  // namespace rlinsight
