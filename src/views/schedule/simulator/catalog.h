#pragma once

#include <span>
#include <string>
#include <string_view>

#include "plan.h"

namespace rlinsight::simulator {

enum class Chunking : std::uint8_t { One, Several, Folded };

// What a schedule asks of the number of micro-batches, with p ranks.
enum class MicroBatchRule : std::uint8_t { Any, MultipleOfP, TwicePLessOne, TwiceP };

struct ScheduleKind {
  std::string_view name;
  std::string_view title;
  std::string_view aliases;  // separated by spaces
  Chunking chunking;
  MicroBatchRule rule;
  Order (*generate)(const Shape&);  // null for the search, whose order depends on the costs

  [[nodiscard]] int usual_chunks() const { return chunking == Chunking::One ? 1 : 2; }
  [[nodiscard]] Placement placement() const {
    return chunking == Chunking::Folded ? Placement::Folded : Placement::Looped;
  }
};

std::span<const ScheduleKind> schedule_kinds();

// Throws an Error if the request names no schedule.
const ScheduleKind& kind_for(const SimulationRequest& request);

bool names_primus_class(std::string_view schedule);

// Why the schedule cannot run these sizes, or nothing.
std::string size_refusal(const ScheduleKind& kind, std::int64_t ranks, std::int64_t chunks,
                         std::int64_t micro_batches);

}  // namespace rlinsight::simulator
