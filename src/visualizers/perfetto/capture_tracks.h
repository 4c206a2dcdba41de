#pragma once

#include <span>

#include "writer.h"

namespace rlinsight::perfetto {

// Where a capture's events go, and which of them.
struct CapturePlace {
  const Capture& capture;
  std::span<const Span* const> spans;  // by start; never empty
  std::span<const TrackId> worker_tracks;
  Level level = Level::All;
  bool only_in_spans = false;
};

// Writes the capture's host threads, device streams, flows and counters below its workers' tracks.
void add_capture_tracks(Writer& writer, const CapturePlace& place, const Trace& trace);

}  // namespace rlinsight::perfetto
