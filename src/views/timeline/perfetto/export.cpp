#include "export.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "collective_details.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/trace/capture_reader.h"
#include "tracks.h"

namespace rlinsight {
namespace perfetto_export {
namespace {

perfetto::Level chosen_level(const Config& config) {
  const std::string level = config.text("timeline.visualizer.perfetto_detail");
  if (level == "stages") return perfetto::Level::Stages;
  return level == "device" ? perfetto::Level::Device : perfetto::Level::All;
}

[[noreturn]] void cannot_read_again(std::string_view file, std::string_view cause) {
  throw Error(fmt::format("cannot write {}, since {} could not be read a second time: {}", kTimelineTrace,
                          file, cause));
}

struct ExportCapture {
  static constexpr std::string_view kName = "export capture";
  struct Item {
    CaptureSource source;  // with the very export that the timeline was made of, and no other
    bool was_incomplete = false;
    perfetto::CapturePlace place;

    [[nodiscard]] std::uint64_t size() const { return size_of(source); }
  };
  struct Result {
    perfetto::Part part;
    Diagnostics damage;  // in what only the export reads
  };
  StageTable stages;
  KernelTable kernels;

  Result operator()(const Item& item, Process& /*here*/) const {
    std::string file;
    const Trace trace = read_capture(
        item.source, {.stages = stages, .kernels = kernels, .needs = perfetto::needs_of(item.place.level)},
        file);
    Diagnostics damage;
    for (const Diagnostic& one : trace.diagnostics) {
      const bool is_loss = one.severity == Severity::Loss;
      if (one.file != file || (is_loss && one.code == problems::kBadRecord.code)) {
        damage.push_back(one);
      } else if (is_loss && (!item.was_incomplete || trace.extent.empty())) {
        // The file has changed, so the export would not fit the timeline.
        cannot_read_again(file, one.message);
      }
    }
    return {perfetto::capture_part(item.place, trace), std::move(damage)};
  }
};

std::vector<ExportCapture::Item> captures_to_export(const ViewInput& input, const Timeline& timeline,
                                                    std::vector<perfetto::CapturePlace> places) {
  std::map<std::string, CaptureSource> by_file;
  for (const CaptureSource& source : input.captures.search().sources) {
    for (const InputFile& file : source.exports) by_file[file.relative] = {source.format, {file}};
  }
  std::vector<ExportCapture::Item> items;
  items.reserve(timeline.captures.size());
  for (const Capture& capture : timeline.captures) {
    const auto found = by_file.find(capture.file);
    if (found == by_file.end()) cannot_read_again(capture.file, "it has changed. Run again.");
    items.push_back({found->second, capture.incomplete, std::move(places[items.size()])});
  }
  return items;
}

// Returns the number of events.
std::uint64_t write_captures(const ViewInput& input, const std::vector<ExportCapture::Item>& captures,
                             OutputFile& out, Diagnostics& damage) {
  log::info(fmt::format("writing {}", kTimelineTrace));
  std::uint64_t events = 0;
  read_in_order(input.cluster, ExportCapture{input.stages, input.captures.kernels()}, captures, "capture",
                [&](std::size_t /*index*/, const ExportCapture::Result& result) {
                  out.append(result.part.bytes);
                  events += result.part.events;
                  std::ranges::copy(result.damage, std::back_inserter(damage));
                });
  return events;
}

}  // namespace
}  // namespace perfetto_export

Diagnostics write_timeline_trace(const ViewInput& input, const TimelineResult& result, OutputFile& out) {
  using namespace perfetto_export;
  const Timeline& timeline = result.timeline;
  const perfetto::Level level = chosen_level(input.config);
  const bool filtered = !input.config.number_set("timeline.parser.step").is_all() ||
                        !input.config.list("timeline.parser.role").empty();
  perfetto::TimelineExport exporter = perfetto::begin_export(timeline, level, filtered);
  out.append(exporter.overview.bytes);
  std::uint64_t events = exporter.overview.events;
  Diagnostics damage;
  if (level != perfetto::Level::Stages) {
    perfetto::place_calls(timeline, result.diagnosis.communication, exporter.places);
    events +=
        write_captures(input, captures_to_export(input, timeline, std::move(exporter.places)), out, damage);
  }
  perfetto::warn_if_too_large(kTimelineTrace, events,
                              "input.rank_list, timeline.parser.step, timeline.parser.role or "
                              "timeline.visualizer.perfetto_detail");
  return damage;
}

}  // namespace rlinsight
