#pragma once

#include <span>

#include "../diagnosis/questions.h"
#include "rlinsight/base/stage_table.h"
#include "scenario.h"

namespace rlinsight {

struct ReplayRequest {
  std::span<const Scenario> scenarios;  // that the captures were read for
  const StageTable* stages = nullptr;   // needed only with scenarios
  unsigned jobs = 1;
};

namespace replay {

struct RunGraph;

// Fills in Diagnosis::replay and the findings' savings, and answers about the critical path. Throws Error
// with ExitCode::Usage for a scenario that matches nothing.
void replay_run(DiagnosisContext& context, const RunGraph& run, const ReplayRequest& request);

}  // namespace replay
}  // namespace rlinsight
