#pragma once

#include <vector>

#include "flame.h"

namespace rlinsight {

// Leaves out threads that only sleep, as loggers and monitors do. If all of them sleep, none is left out.
std::vector<FlameWeight> without_sleeping_threads(const Flame& flame,
                                                  const std::vector<FlameWeight>& weights);

}  // namespace rlinsight
