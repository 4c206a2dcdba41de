#pragma once

#include "predictor.h"

namespace rlinsight::replay {

// Gives the findings their savings, and fills in the limits and the plan of Diagnosis::replay.
void make_plan(DiagnosisContext& context, const RunGraph& run, const Predictor& predictor, unsigned jobs);

}  // namespace rlinsight::replay
