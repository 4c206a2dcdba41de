#pragma once

#include <optional>
#include <vector>

#include "precision.h"
#include "rlinsight/base/diagnostics.h"
#include "rlinsight/report/finding.h"

namespace rlinsight::precision {

// By step, then by the order of verl's stages within a step, then by rank.
bool ran_before(const DumpId& left, const DumpId& right);

// For each dump of the run, its counterpart in the baseline. Both lists are sorted by ran_before.
std::vector<std::optional<std::size_t>> pair_dumps(const std::vector<DumpId>& run,
                                                   const std::vector<DumpId>& baseline,
                                                   Diagnostics& diagnostics);

// How much of one dump the page may hold.
struct DetailBudget {
  std::size_t rows = 0;
  std::size_t bins = 1;
};

// Checks every op, and compares it if there is a baseline. Leaves `id` and `baseline_file` to the caller.
DumpResult examine_dump(OpDump run, std::optional<OpDump> baseline, const NamePool& names,
                        DetailBudget budget);

// From `dumps`, fills in the totals and the first ops of the whole run, and returns the findings.
std::vector<Finding> summarise_run(Precision& precision);

}  // namespace rlinsight::precision
