#pragma once

#include "schedule.h"

// Simulations as runs of the report, with the same figures as measured ones.
namespace rlinsight {

// `notes` gets a sentence on each part of the request that had no effect. Throws Error as simulate() does.
ScheduleRun simulated_run(const SimulationRequest& request, std::vector<std::string>& notes);

// The `wanted` fastest schedules of a measured run's what-if.
std::vector<ScheduleRun> predicted_runs(const ScheduleRun& measured, std::int64_t wanted);

}  // namespace rlinsight
