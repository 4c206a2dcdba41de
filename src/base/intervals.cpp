#include "rlinsight/base/intervals.h"

#include <algorithm>
#include <cmath>

namespace rlinsight {

Nanos percentile(std::vector<Nanos> values, double percent) {
  if (values.empty()) return 0;
  const double position = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const auto above = values.begin() + static_cast<std::ptrdiff_t>(below + 1);
  std::ranges::nth_element(values, above - 1);
  const Nanos step = above == values.end() ? 0 : *std::min_element(above, values.end()) - values[below];
  return values[below] + std::llround(static_cast<double>(step) * (position - static_cast<double>(below)));
}

}  // namespace rlinsight
