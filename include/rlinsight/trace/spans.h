#pragma once

#include <string>
#include <vector>

#include "rlinsight/base/number_set.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/trace/trace.h"

// Which ranges of a trace are spans. All views ask here, so that they agree on what a stage is.
namespace rlinsight {

// The outermost ranges with a stage's name, and every range that is a span by its type; by start.
// Throws Error if there are too many.
std::vector<HostRange> span_ranges(const Trace& trace, const StageTable& stages);

// What input.rank_list and a view's step and role keys keep.
struct SpanFilter {
  NumberSet ranks;
  NumberSet steps;
  std::vector<std::string> roles;  // roles or stages; none means all
};

}  // namespace rlinsight
