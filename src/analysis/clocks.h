#pragma once

#include <vector>

#include "rlinsight/model/digest.h"

namespace rlinsight {

// Moves every digest's times to the epoch. One that lacks its base time borrows another's if that fits.
void move_to_common_clock(std::vector<Digest>& digests, Diagnostics& diagnostics);

// For Timeline::wall_clock_time.
std::optional<Interval> wall_clock_time(const Timeline& timeline);

}  // namespace rlinsight
