#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/model/schedule.h"
#include "rlinsight/model/timeline.h"
#include "rlinsight/model/trace.h"

// Traces for ui.perfetto.dev. A file is its parts, one after the other.
namespace rlinsight::perfetto {

using TrackId = std::uint64_t;

struct Part {
  std::string bytes;
  std::uint64_t events = 0;  // slices and counter samples
};

enum class Level : std::uint8_t { Stages, Device, All };

class TimelineExport {
 public:
  // `only_in_spans` leaves out the events that overlap none of the timeline's spans, as a filter asks.
  TimelineExport(const Timeline& timeline, Level level, bool only_in_spans);

  // The first part: the groups, steps and stages.
  [[nodiscard]] const Part& overview() const { return overview_; }
  // The events of Timeline::captures[index]. Safe to call from several threads.
  [[nodiscard]] Part capture(std::uint32_t index, const Trace& trace) const;

 private:
  const Timeline& timeline_;
  Level level_;
  bool only_in_spans_;
  Nanos shift_;
  std::vector<TrackId> worker_tracks_;
  std::vector<std::vector<const Span*>> spans_by_capture_;
  Part overview_;
};

Part schedule_trace(const Schedule& schedule);

// Why a browser will not open a trace of so many events, as a sentence; nothing if it will.
std::optional<std::string> too_large_for_browser(std::uint64_t events);

}  // namespace rlinsight::perfetto
