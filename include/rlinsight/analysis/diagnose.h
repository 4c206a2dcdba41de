#pragma once

#include "rlinsight/model/report.h"

namespace rlinsight {

// Fills the report's diagnosis and adds findings, from its timeline and diagnostics. docs/diagnosis.md has
// the rules. With `all_stages` false, a filter has removed stages, so the time between the others means
// nothing.
void diagnose_timeline(Report& report, bool all_stages = true);

// Costliest first; those without a cost last.
void sort_findings(std::vector<Finding>& findings);

}  // namespace rlinsight
