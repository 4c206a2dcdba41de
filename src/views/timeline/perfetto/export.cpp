#include "export.h"

#include "../second_read.h"
#include "collective_details.h"
#include "tracks.h"

namespace rlinsight {
namespace perfetto_export {
namespace {

perfetto::Level chosen_level(const Config& config) {
  const std::string level = config.text("timeline.visualizer.perfetto_detail");
  if (level == "stages") return perfetto::Level::Stages;
  return level == "device" ? perfetto::Level::Device : perfetto::Level::All;
}

struct TraceExport {
  static constexpr std::string_view kName = "export capture";
  static constexpr std::string_view kFile = kTimelineTrace;
  using Place = perfetto::CapturePlace;

  static TraceNeeds needs(const Place& place) { return perfetto::needs_of(place.level); }
  static perfetto::Part part(const Place& place, const Trace& trace, const ParseOptions& options) {
    return perfetto::capture_part(place, trace, options.kernels);
  }
};

}  // namespace
}  // namespace perfetto_export

Diagnostics write_timeline_trace(const ViewInput& input, const TimelineResult& result, OutputFile& out) {
  using namespace perfetto_export;
  const Timeline& timeline = result.timeline;
  const perfetto::Level level = chosen_level(input.config);
  perfetto::TimelineExport exporter =
      perfetto::begin_export(timeline, result.diagnosis.replay, level, timeline.is_filtered);
  std::uint64_t events = 0;
  const auto append = [&](const perfetto::Part& part) {
    out.append(part.bytes);
    events += part.events;
  };
  append(exporter.overview);
  Diagnostics damage;
  if (level != perfetto::Level::Stages) {
    perfetto::place_calls(timeline, result.diagnosis.communication, exporter.places);
    damage = export_captures<TraceExport>(input, timeline, std::move(exporter.places), append);
  }
  perfetto::warn_if_too_large(kTimelineTrace, events,
                              "input.rank_list, timeline.parser.step, timeline.parser.role or "
                              "timeline.visualizer.perfetto_detail");
  return damage;
}

}  // namespace rlinsight
