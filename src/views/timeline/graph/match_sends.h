#pragma once

#include <vector>

#include "call_joiner.h"

namespace rlinsight {

// Pairs sends with receives whose partner was not recorded. The channels are of one job, by lane.
void match_sends(const std::vector<Channel>& channels, CallJoiner& joiner);

}  // namespace rlinsight
