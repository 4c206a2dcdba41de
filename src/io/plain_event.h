#pragma once

#include <vector>

#include "rlinsight/io/trace_event.h"

namespace rlinsight {

// The hot path: reads `, {event}` when it is flat, well-formed and followed by another event, as nearly all
// are. Returns the position after it, or null to leave the event to JsonScanner, which gives the same
// answer for every event accepted here, unless the punctuation within its args is scrambled: that is not
// checked. The text needs TextWindow's padding.
const char* scan_plain_event(const char* at, TraceEvent& event);

// What scan_plain_event runs on a processor without AVX2.
const char* scan_plain_event_portably(const char* at, TraceEvent& event);

// Scans all of a text that can start anywhere. It guesses that an event ends at each closing brace.
// A wrong guess does no harm, because the reader only asks for the events at the positions that it reaches.
void scan_plain_events(std::string_view text, std::vector<ScannedEvent>& events);

}  // namespace rlinsight
