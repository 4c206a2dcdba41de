#pragma once

#include <string>

#include "../flame.h"

namespace rlinsight {

// One line per stack, summed over stages, ranks and threads. Time is written in microseconds. Comment lines
// keep the rest.
std::string flame_folded(const Flame& flame);

}  // namespace rlinsight
