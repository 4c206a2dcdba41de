#pragma once

#include <vector>

#include "flame.h"

namespace rlinsight {

// Where to look first. docs/flame.md gives the rules.
std::vector<HotSpot> find_hot_spots(const Flame& flame);

}  // namespace rlinsight
