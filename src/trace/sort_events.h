#pragma once

#include "rlinsight/trace/trace.h"

namespace rlinsight {

// The two halves of sort_events.
FileOrder sort_tables(Trace& trace, bool number_device_ops);
void find_parents(Trace& trace);

}  // namespace rlinsight
