#include "snapshot_history.h"

#include <algorithm>
#include <unordered_map>

namespace rlinsight::device_memory {
namespace {

// What an event is, apart from its time. A refusal has no address, so it takes that of the event before it.
std::uint64_t fingerprint_of(PickleValue events, std::size_t index) {
  const PickleValue event = events[index];
  const PickleValue placed = event.find("addr").integer() || index == 0 ? event : events[index - 1];
  std::uint64_t print = 0;
  const auto mix = [&print](std::int64_t value) {
    print = (print ^ static_cast<std::uint64_t>(value)) * 0x100000001B3U;
  };
  for (const char letter : event.find("action").text()) mix(letter);
  mix(event.find("size").integer().value_or(0));
  mix(placed.find("addr").integer().value_or(0));
  return print;
}

}  // namespace

std::optional<Nanos> event_time(PickleValue events, std::size_t index) {
  const std::int64_t micros =
      events[index].find("time_us").integer().value_or(static_cast<std::int64_t>(index) + 1);
  if (micros < 0 || micros > kLatestTime / kMicrosecond / 2) return std::nullopt;
  return micros * kMicrosecond;
}

HistoryEnd history_end(PickleValue events, std::size_t last, std::int64_t device) {
  return {device, event_time(events, last).value_or(0), fingerprint_of(events, last)};
}

// Each snapshot converts the processor's clock anew, so one event has slightly different times in them, and a
// training loop repeats the same events: the match is the nearest in time.
std::size_t repeated_events(PickleValue events, std::int64_t device, const std::vector<HistoryEnd>& ends) {
  struct Match {
    Nanos time = 0;
    Nanos distance = 0;
    std::size_t events = 0;
  };
  // Without times, only the place in the history is left to go by.
  const bool has_times = events[0].find("time_us").integer().has_value();
  std::unordered_multimap<std::uint64_t, Match> matches;
  for (const HistoryEnd& end : ends) {
    if (end.device == device) matches.emplace(end.fingerprint, Match{end.time, has_times ? kSecond : 0});
  }
  const Nanos start = event_time(events, 0).value_or(0);
  for (std::size_t index = 0; index < events.size() && !matches.empty(); ++index) {
    const auto time = event_time(events, index);
    auto [entry, last] = matches.equal_range(fingerprint_of(events, index));
    for (; time && entry != last; ++entry) {
      Match& match = entry->second;
      if (index > 0 && match.time < start) continue;  // the history was cleared in between
      const Nanos distance = std::abs(*time - match.time);
      if (distance <= match.distance) match = {match.time, distance, index + 1};
    }
  }
  std::size_t repeated = 0;
  for (const auto& [fingerprint, match] : matches) repeated = std::max(repeated, match.events);
  return has_times || repeated < events.size() ? repeated : 0;
}

}  // namespace rlinsight::device_memory
