#pragma once

#include <span>

#include "change.h"
#include "rlinsight/base/stage_table.h"
#include "scenario.h"

namespace rlinsight::replay {

// `index` is its place among the scenarios that the captures were read for. Throws Error with ExitCode::Usage
// if one of its targets matches nothing.
Change change_of_scenario(const DiagnosisContext& context, const RunGraph& run, const StageTable& stages,
                          const Scenario& scenario, std::uint32_t index);

}  // namespace rlinsight::replay
