#pragma once

#include <optional>
#include <vector>

#include "../memory_trace.h"
#include "rlinsight/io/pickle.h"

// Places a snapshot's events in the history of their process. `events` are those of one device.
namespace rlinsight::device_memory {

// Events without times are a microsecond apart. None for an impossible time.
std::optional<Nanos> event_time(PickleValue events, std::size_t index);

HistoryEnd history_end(PickleValue events, std::size_t last, std::int64_t device);

// How many of the events an earlier snapshot has too.
std::size_t repeated_events(PickleValue events, std::int64_t device, const std::vector<HistoryEnd>& ends);

}  // namespace rlinsight::device_memory
