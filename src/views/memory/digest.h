#pragma once

#include <optional>
#include <vector>

#include "faults.h"
#include "memory_trace.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight {

// What the memory view keeps of a capture once its events are freed.
struct MemoryDigest {
  CaptureOrigin origin;
  std::string role;
  std::vector<HostSpan> spans;  // parallel to each device's spans, which have no stage or step yet
  std::vector<MemoryCapture> devices;
  std::vector<HistoryEnd> history_ends;
  Diagnostics diagnostics;
};

// Measures each device, and then keeps at most `budget` allocations and twice as many levels of them all.
MemoryDigest digest_memory(MemoryTrace trace, const StageTable& stages, std::size_t budget);

// For each snapshot, the ends of those earlier ones whose history it may repeat. It is to be read again with
// them, so that each event is in one capture.
std::vector<std::vector<HistoryEnd>> repeated_histories(const std::vector<MemoryDigest>& digests);

// Finds stages and steps, and sorts the captures into pages. Nothing if no capture passes the filter.
std::optional<Memory> build_memory(std::vector<MemoryDigest> digests, const StageTable& stages,
                                   const SpanFilter& filter, Diagnostics& diagnostics,
                                   std::optional<std::int64_t> run = {});

}  // namespace rlinsight
