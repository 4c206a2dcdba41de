#pragma once

#include "replay.h"
#include "run_graph.h"

namespace rlinsight::replay {

// Goes back from each step's end along what each node waited for in the recording.
std::vector<StepPath> critical_paths(const DiagnosisContext& context, const RunGraph& run);

void add_to(PathTotals& sum, const PathTotals& more);

}  // namespace rlinsight::replay
