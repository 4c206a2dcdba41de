#pragma once

#include <vector>

#include "precision.h"
#include "rlinsight/base/diagnostics.h"

// What was not checked or not compared, so that no gate passes on it.
namespace rlinsight::precision {

enum class Shortfall : std::uint8_t {
  Absent,          // other steps or stages have such a dump
  OnlyInBaseline,  // the id is the baseline's
  Unread,          // in whole or in part
  // From here on, the run's own ops were checked.
  NotInBaseline,
  BaselineUnread,
  OpsUnmatched,
};

struct DumpShortfall {
  Shortfall what = Shortfall::Absent;
  DumpId dump;
};

// Whether the two dumps differ by more than the odd extra call.
bool leaves_ops_unmatched(const OpCounts& counts);

// The places that the run's other dumps lead one to expect: each stage in each step, on the ranks that its
// model has anywhere.
std::vector<DumpShortfall> absent_dumps(const std::vector<DumpId>& dumps);

// One gap for each stage and cause. Warns of those that no reader has reported.
std::vector<Gap> gaps_of(const std::vector<DumpShortfall>& shortfalls, Diagnostics& diagnostics);

}  // namespace rlinsight::precision
