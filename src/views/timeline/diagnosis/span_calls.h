#pragma once

#include <vector>

#include "../graph/graph.h"
#include "../graph/layout.h"

namespace rlinsight {

// How the exposed time of a span's collectives divides. A process with several devices has their mean.
struct SpanCalls {
  Nanos matched = 0;  // in calls that were matched
  Nanos on_host = 0;  // in gloo's
  // These three are of the device's calls.
  Nanos transfer = 0;  // of calls whose members were all profiled
  Nanos wait = 0;
  Nanos bubble = 0;        // the part of `wait` that is for other pipeline stages
  double activations = 0;  // bytes that it exchanged in its tensor-parallel group
};

// Parallel to Timeline::spans.
std::vector<SpanCalls> calls_of_spans(const Timeline& timeline, const Graph& graph, const Layout& layout);

}  // namespace rlinsight
