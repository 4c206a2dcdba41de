#pragma once

#include "catalog.h"

namespace rlinsight::simulator {

// A schedule that fits a measured iteration: task i of a rank's order is op i of that rank.
struct ScheduleMatch {
  Plan plan;
  const ScheduleKind* kind = nullptr;  // null if no schedule has this order
};

// The schedules that have the iteration's order. Failing that, the order itself in each possible placement,
// or nothing if its labels do not name each op once. The iteration must have all ranks and forwards.
std::vector<ScheduleMatch> matching_schedules(const ScheduleRun& run, const PipelineIteration& iteration);

// Whether the iteration has the plan's order: by kinds alone where its labels are only inferred.
bool follows(const ScheduleRun& run, const PipelineIteration& iteration, const Plan& plan);

// Whether the op and the next are a forward and a backward that were timed as one.
bool fused_with_next(const std::vector<PipelineOp>& ops, std::size_t index);

}  // namespace rlinsight::simulator
