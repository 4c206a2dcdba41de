#pragma once

#include "rlinsight/io/trace_reader.h"

namespace rlinsight {

// The hot path: reads `, {event}` when it is flat, well-formed and followed by another event, as nearly all
// are. Returns the position after it, or null to leave the event to JsonScanner, which gives the same
// answer for every event accepted here. The text needs TextWindow's padding.
const char* scan_plain_event(const char* at, TraceEvent& event);

}  // namespace rlinsight
