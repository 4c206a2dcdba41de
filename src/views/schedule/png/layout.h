#pragma once

#include <cstdint>
#include <vector>

#include "../schedule.h"

// Which iterations the schedule picture shows, and where. Lengths are units of the layout.
namespace rlinsight::schedule_picture {

inline constexpr double kStripHeading = 30;
inline constexpr double kTickLabels = 20;

// A rank that the run has, or has lost.
struct Row {
  std::uint32_t rank = 0;
  const PipelineRank* work = nullptr;
};

// One iteration. One that is far longer than the rest continues in further strips, as a line of text does,
// so that a slow first iteration does not squeeze all others into a corner.
struct Strip {
  const ScheduleRun* run = nullptr;
  const PipelineIteration* iteration = nullptr;
  std::vector<Row> rows;
  Interval time;  // from its left edge to its right
  bool last = true;
  bool close_up = false;     // of the start or the end of an iteration with too many ops to tell apart
  bool starts_axis = false;  // the strips above have another, so tick labels precede it
  bool ends_axis = false;    // tick labels follow it
  double top = 0;            // of its heading, from the top of the first
};

struct Layout {
  std::vector<Strip> strips;
  Nanos axis = 1;  // the longest time across a strip
  double row_height = 0;
  double height = 0;
  std::size_t left_out = 0;  // iterations for which not even the thinnest rows make room
};

std::size_t row_count(const Schedule& schedule);
Layout lay_out(const Schedule& schedule);

}  // namespace rlinsight::schedule_picture
