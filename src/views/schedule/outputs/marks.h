#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "../schedule.h"

// Turns a rank's ops into what can be seen at a given resolution. web/marks.ts does so for each zoom, and
// tests/rules/schedule_marks.json holds both to one rule.
namespace rlinsight::schedule_marks {

// Ops that run at once, as a fused forward and backward do, share the height of their row.
enum class Level : std::uint8_t { Whole, Upper, Lower };

// One op, or neighbours that are each too narrow to see. A bubble of a pixel or more always ends a mark.
struct Mark {
  Interval time;
  const PipelineOp* first = nullptr;
  std::size_t count = 1;
  Level level = Level::Whole;   // of a single op
  std::array<Nanos, 3> work{};  // by kind, summed
  Nanos busy = 0;               // the union, so that narrower bubbles keep their share
};

// Every op that touches `window` is in exactly one mark. `pixel` is the time that a pixel covers.
std::vector<Mark> marks_of(std::span<const PipelineOp> ops, Interval window, double pixel);

}  // namespace rlinsight::schedule_marks
