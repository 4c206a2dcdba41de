#pragma once

#include <vector>

#include "rlinsight/base/interval_set.h"

namespace rlinsight {

// Interpolates between neighbours, as numpy does. `values` need not be sorted; 0 if it is empty.
Nanos percentile(std::vector<Nanos> values, double percent);
inline Nanos median(std::vector<Nanos> values) { return percentile(std::move(values), 50); }

}  // namespace rlinsight
