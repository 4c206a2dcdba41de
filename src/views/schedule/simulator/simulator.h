#pragma once

#include <string>
#include <vector>

#include "../schedule.h"
#include "simulation.h"

namespace rlinsight {

// The short names, in the order of docs/simulator.md.
std::vector<std::string> schedule_names();

struct Simulation {
  // One iteration, with its time and each rank's ops, total and memory. The name, the source and the figures
  // of bubbles are left to the caller.
  ScheduleRun run;
  std::vector<std::vector<double>> activations;  // [rank][chunk]: what a forward adds to the rank's memory
  std::vector<std::string> notes;                // sentences on parts of the request that had no effect
};

// Throws an Error with the reason if the schedule is unknown, or cannot run these sizes or times.
Simulation simulate(const SimulationRequest& request);

struct WhatIfOptions {
  double wgrad_share = 0.5;  // of a backward, where the run does not time the weight gradient by itself
  unsigned jobs = 1;
};

// Simulates every schedule with the op times of a run, which must have all its ranks. Iterations that are
// marked slow are left out. A run that allows no what-if gives WhatIf::refusal.
WhatIf what_if(const ScheduleRun& run, const WhatIfOptions& options = {});

}  // namespace rlinsight
