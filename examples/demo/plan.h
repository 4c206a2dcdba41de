#pragma once

#include <optional>
#include <string_view>

#include "options.h"
#include "simulator/job.h"

// The synthetic job that the options ask for: its layout, its model and its faults.
namespace rlinsight::demo {

// How long the tail replica generates, in percent of what the others take.
inline constexpr int kTailLength = 160;

struct Plan {
  Options options;
  sim::Job trainer;  // without stages, which the driver sizes step by step
  sim::Job engine;   // of one rollout replica; likewise
  std::optional<int> tail_replica;
};

// Throws Error if the options contradict each other.
Plan make_plan(const Options& options);

// A stage of about `kernels` device ops on each rank, whose kernels take about `duration` without faults.
sim::Stage sized_stage(const sim::Job& job, std::string_view name, sim::StageKind kind, int kernels,
                       Nanos duration);

}  // namespace rlinsight::demo
