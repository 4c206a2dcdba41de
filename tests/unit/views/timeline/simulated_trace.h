#pragma once

#include <span>
#include <vector>

#include "simulator/capture.h"
#include "views/timeline/replay/scenario.h"
#include "views/timeline/timeline_result.h"

namespace rlinsight::testing {

// The capture as the reader of torch's traces would give it.
Trace simulated_trace(const sim::Job& job, const sim::Conditions& conditions, const sim::Capture& capture);

struct RootResources {
  std::size_t heap_bytes = ScratchMemory::kHeapBytes;
  unsigned jobs = 1;
};

// The timeline's captures are in the same order as these.
TimelineResult diagnose_captures(const sim::Job& job, const sim::Conditions& conditions,
                                 const std::vector<sim::Capture>& captures,
                                 std::span<const Scenario> scenarios = {}, RootResources root = {});

}  // namespace rlinsight::testing
