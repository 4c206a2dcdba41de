#pragma once

#include "replay.h"
#include "run_graph.h"

namespace rlinsight::replay {

// Goes back from the step's end along what each node waited for in the recording.
StepPath critical_path(const DiagnosisContext& context, const RunGraph& run, const RunStep& step);

void add_to(PathTotals& sum, const PathTotals& more);

}  // namespace rlinsight::replay
