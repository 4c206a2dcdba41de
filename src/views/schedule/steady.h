#pragma once

#include "rlinsight/base/number_set.h"
#include "schedule.h"

// Which iterations stand for a run.
namespace rlinsight {

// For iterations that have their figures: marks the slow ones, and fills `typical` and `steady`.
void judge_iterations(ScheduleRun& run);

// Sets `typical` again, once iterations were dropped.
void choose_typical(ScheduleRun& run);

// Before the figures: drops the other iterations if the chosen ones are enough to judge the run by. One or
// two cannot tell a stall from a stage's usual work, so the others then stay until keep_iterations.
void narrow_if_enough(ScheduleRun& run, const NumberSet& chosen);

// After the figures and the what-if: drops the other iterations. False if nothing is left.
bool keep_iterations(ScheduleRun& run, const NumberSet& chosen);

}  // namespace rlinsight
