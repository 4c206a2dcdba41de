#pragma once

#include <optional>

#include "plan.h"

namespace rlinsight::simulator {

// Starts each op as soon as its rank is free and its input has arrived. The plan must hold each op once.
// Gives nothing if the ranks end up waiting for each other.
std::optional<PipelineIteration> execute(const Plan& plan, const CostTable& costs, Nanos communication);

}  // namespace rlinsight::simulator
