#pragma once

#include <span>

#include "flow.h"
#include "program.h"

namespace rlinsight::replay {

// The part of a span that becomes a stretch.
struct StretchRange {
  Interval time;
  std::uint32_t span = 0;
};

struct Reduction {
  const Program& program;
  std::vector<StretchRange> ranges;  // by start; they overlap only in a program without tasks
  std::span<const OpClass> classes;  // by DeviceOpId
  Nanos recorded_until = kLatestTime;
  Nanos long_pause = 0;  // it ends a stretch outside the ranges
  Nanos resolution = 0;  // there is a node about so often, so that a path can be drawn
};

// `factors` are by DeviceOpId, or empty. They change the edges, and never the nodes.
Flow reduce(const Reduction& reduction, std::span<const float> factors = {});

}  // namespace rlinsight::replay
