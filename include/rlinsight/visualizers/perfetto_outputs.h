#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/model/schedule.h"
#include "rlinsight/model/timeline.h"
#include "rlinsight/model/trace.h"
#include "rlinsight/model/trace_needs.h"

// Traces for ui.perfetto.dev. A file is its parts, one after the other.
namespace rlinsight::perfetto {

using TrackId = std::uint64_t;

struct Part {
  std::string bytes;
  std::uint64_t events = 0;  // slices and counter samples
};

enum class Level : std::uint8_t { Stages, Device, All };

struct SpanPlace {
  Interval time;  // on the capture's own clock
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

Part schedule_trace(const Schedule& schedule);

// Why a browser will not open a trace of so many events, as a sentence; nothing if it will.
std::optional<std::string> too_large_for_browser(std::uint64_t events);

}  // namespace rlinsight::perfetto
