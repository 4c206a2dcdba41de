#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../diagnosis/communication.h"
#include "../replay/replay.h"
#include "../timeline.h"
#include "rlinsight/base/kernel_table.h"
#include "rlinsight/report/perfetto_writer.h"
#include "rlinsight/trace/trace.h"
#include "rlinsight/trace/trace_needs.h"

// Traces for ui.perfetto.dev. A file is its parts, one after the other.
namespace rlinsight::perfetto {

enum class Level : std::uint8_t { Stages, Device, All };

struct SpanPlace {
  // Both on the capture's own clock.
  Interval time;
  Interval on_host;
  std::optional<std::int64_t> process;
  TrackId track = 0;  // of its worker
};

// What the other ranks tell about one collective.
struct CallPlace {
  Nanos transfer = 0;
  std::uint32_t number = 0;   // the same on all its ranks
  std::uint32_t members = 0;  // 0 if it is unmatched
  std::uint32_t last = 0;     // index into CapturePlace::labels
};

// Where a capture's events go, and which of them. With it, any thread or process can write them.
struct CapturePlace {
  std::uint32_t sequence = 0;
  Nanos shift = 0;
  std::int64_t pid = 0;
  std::vector<SpanPlace> spans;  // by start; never empty
  Level level = Level::All;
  bool only_in_spans = false;       // leaves out the events that overlap none of the spans, as a filter asks
  std::vector<CallPlace> calls;     // by CollectiveId; it can end early
  std::vector<std::string> labels;  // of the workers that those name
};

struct TimelineExport {
  Part overview;                     // the first part: the groups, steps, critical path and stages
  std::vector<CapturePlace> places;  // one for each of Timeline::captures
};

TimelineExport begin_export(const Timeline& timeline, const Replay& replay, Level level, bool only_in_spans);

// The capture's host threads, device streams, flows and counters, below its workers' tracks.
Part capture_part(const CapturePlace& place, const Trace& trace, const KernelTable& kernels);
// What the trace of capture_part must have been read with.
TraceNeeds needs_of(Level level);

}  // namespace rlinsight::perfetto
