#pragma once

#include "rlinsight/base/diagnostics.h"

// The precision view's own kinds of trouble. docs/precision.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kNoStatistics{"no_statistics", Severity::Warning,
                                       "Record with msprobe's task statistics or tensor."};
inline constexpr Problem kSortedOps{"sorted_ops", Severity::Warning, "Use the file as msprobe wrote it."};
inline constexpr Problem kNotCompared{
    "not_compared", Severity::Warning,
    "Give baseline.path dumps of the same steps, stages and ranks, recorded at the same level."};
inline constexpr Problem kMissingDumps{
    "missing_dumps", Severity::Warning,
    "Gather the dumps of every node, or choose the steps, stages and ranks that are there."};
inline constexpr Problem kPairedByOrder{"paired_by_order", Severity::Note,
                                        "Check that both saw the same data and weights."};
inline constexpr Problem kOpsFolded{
    "ops_folded", Severity::Note,
    "Every op was checked and is in the chart. To list more, choose fewer ranks, steps or stages."};

}  // namespace rlinsight::problems
