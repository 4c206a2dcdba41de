#pragma once

#include "rlinsight/base/number_set.h"
#include "rlinsight/report/finding.h"
#include "schedule.h"

// The figures of pipeline schedules, measured or simulated alike.
namespace rlinsight {

// Fills every figure of a run from its ops and totals.
void measure_run(ScheduleRun& run);

// After measure_run, drops the other ranks, and iterations that are left without any. An iteration keeps
// its time and its busiest rank, and the run its steady figures. False if nothing is left.
bool keep_ranks(ScheduleRun& run, const NumberSet& ranks);

// Fills Schedule::fastest and each run's relative time.
void compare_runs(Schedule& schedule);

std::vector<Finding> find_pipeline_waste(const Schedule& schedule);

// The kinds of finding that a measured run may deserve, although it got none.
std::vector<Unjudged> schedule_gaps(const Schedule& schedule);

}  // namespace rlinsight
