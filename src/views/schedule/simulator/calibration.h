#pragma once

#include <optional>

#include "plan.h"

// What a measured run says about its model and its machine.
namespace rlinsight::simulator {

using Sample = std::vector<const PipelineIteration*>;  // iterations that follow one plan

// The mean time of each op in an iteration, and the median of those over the iterations.
CostTable measured_costs(const Plan& plan, const Sample& sample, double wgrad_share);

// Half the shortest round trip between neighbouring stages, in which the offset of their clocks cancels.
Nanos measured_communication(const Plan& plan, const Sample& sample);

// The costs of the same model cut into other chunks. What the first and the last stage take beyond the median
// stage (the embedding and the loss) stays with those stages, and the rest stays with its rank.
CostTable recut_costs(const CostTable& costs, const Shape& from, const Shape& to);

// The slope of the ranks' measured memory against the micro-batches that they hold, if they lie near a line.
std::optional<double> memory_per_micro_batch(const PipelineIteration& measured,
                                             const PipelineIteration& simulated);

}  // namespace rlinsight::simulator
