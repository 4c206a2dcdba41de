#pragma once

#include "timeline.h"

namespace rlinsight {

// How the time of each step divides among its stages. The spans must have their steps.
std::vector<Step> summarise_steps(const Timeline& timeline);

}  // namespace rlinsight
