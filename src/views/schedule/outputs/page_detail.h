#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../schedule.h"
#include "rlinsight/base/diagnostics.h"

// How much of each iteration fits in the page's size budget.
namespace rlinsight::schedule_page {

// Each level holds the exact figures of those before it.
enum class Level : std::uint8_t {
  Totals,  // the iteration's own figures
  Ranks,   // those of each rank
  Folded,  // its ops, with narrow neighbours merged into blocks
  Ops,     // every op
};

struct IterationDetail {
  Level level = Level::Totals;
  std::string ops;  // as web/data.ts reads them; empty below Folded
};

using Detail = std::vector<std::vector<IterationDetail>>;  // by run and iteration

// Prefers each run's typical iteration, which findings show, then the others from the slowest. The
// first two of a run keep the figures of their ranks whatever the budget.
Detail detail_within(const Schedule& schedule, std::size_t budget_bytes);

// A note for each run that lacks some of its ops.
Diagnostics detail_notes(const Schedule& schedule, const Detail& detail);

}  // namespace rlinsight::schedule_page
