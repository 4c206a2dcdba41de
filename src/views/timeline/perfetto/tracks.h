#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../timeline.h"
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

// Where a capture's events go, and which of them. With it, any thread or process can write them.
struct CapturePlace {
  std::uint32_t sequence = 0;
  Nanos shift = 0;
  std::int64_t pid = 0;
  std::vector<SpanPlace> spans;  // by start; never empty
  Level level = Level::All;
  bool only_in_spans = false;  // leaves out the events that overlap none of the spans, as a filter asks
};

struct TimelineExport {
  Part overview;                     // the first part: the groups, steps and stages
  std::vector<CapturePlace> places;  // one for each of Timeline::captures
};

TimelineExport begin_export(const Timeline& timeline, Level level, bool only_in_spans);

// The capture's host threads, device streams, flows and counters, below its workers' tracks.
Part capture_part(const CapturePlace& place, const Trace& trace);
// What the trace of capture_part must have been read with.
TraceNeeds needs_of(Level level);

}  // namespace rlinsight::perfetto
