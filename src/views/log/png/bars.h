#pragma once

#include <cstddef>
#include <vector>

#include "../run.h"

// From steps to the bars of a chart. web/bars.ts does the same for the page.
namespace rlinsight::log_view {

// One step, or neighbours that are too narrow to stand alone.
struct Bar {
  std::size_t first = 0;
  std::size_t count = 0;
  std::vector<double> parts;  // the mean of each timer in the bar
  double mean = 0;            // their sum
  double work = 0;            // of those for which is_work holds
  double most = 0;            // the longest step
};

// At most `room` bars, which hold every step once.
std::vector<Bar> bars_of(const Run& run, std::size_t room);

// The top of the axis. Steps far above both most steps' work and the median bar would flatten the others.
double ceiling_of(const std::vector<Bar>& bars);

}  // namespace rlinsight::log_view
