#include "perfetto_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "progress.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/parsers/timeline_parsers.h"
#include "rlinsight/visualizers/perfetto_outputs.h"

namespace rlinsight {
namespace perfetto_export {
namespace {

constexpr std::string_view kTimelineFile = "rl_timeline.pftrace";
constexpr std::string_view kScheduleFile = "schedule.pftrace";

perfetto::Level chosen_level(const Config& config) {
  const std::string level = config.text("timeline.visualizer.perfetto_detail");
  if (level == "stages") return perfetto::Level::Stages;
  return level == "device" ? perfetto::Level::Device : perfetto::Level::All;
}

[[noreturn]] void cannot_read_again(const Capture& capture, std::string_view cause) {
  throw Error(fmt::format("cannot write {}, since {} could not be read a second time: {}", kTimelineFile,
                          capture.file, cause));
}

// For each capture, the very export that the timeline was made of.
std::vector<CaptureSource> sources_of(const Timeline& timeline, const FileTree& files, unsigned jobs) {
  std::map<std::string, CaptureSource> by_file;
  for (const CaptureSource& source : find_captures(files, jobs).sources) {
    for (const InputFile& file : source.exports) by_file[file.relative] = {source.parser, {file}};
  }
  std::vector<CaptureSource> sources;
  sources.reserve(timeline.captures.size());
  for (const Capture& capture : timeline.captures) {
    const auto found = by_file.find(capture.file);
    if (found == by_file.end()) cannot_read_again(capture, "it has changed. Run again.");
    sources.push_back(found->second);
  }
  return sources;
}

// Damage that the first reading met has been reported. Any other would leave a silent gap.
Trace read_again(const CaptureSource& source, const Capture& capture, const ParseOptions& options) {
  std::string file;
  Trace trace = read_capture(source, options, file);
  const auto loss = std::ranges::find(trace.diagnostics, Severity::Loss, &Diagnostic::severity);
  if (loss != trace.diagnostics.end() && (!capture.incomplete || trace.extent.empty()))
    cannot_read_again(capture, loss->message);
  return trace;
}

// Returns the number of events.
std::uint64_t write_captures(const ViewInput& input, const Timeline& timeline,
                             const perfetto::TimelineExport& exporter, OutputFile& out) {
  const StageTable stages = load_stage_table(input.config);
  const ParseOptions options{.stages = stages,
                             .host_events = chosen_level(input.config) == perfetto::Level::All};
  const std::vector<CaptureSource> sources = sources_of(timeline, input.files, input.jobs);
  std::uint64_t total_size = 0;
  for (const CaptureSource& source : sources) total_size += source.exports.front().size;
  log::info(fmt::format("writing {}", kTimelineFile));
  Progress progress("capture", sources.size(), total_size);

  // Only compressed parts wait for their turn, so a batch can be larger than the number of threads.
  const std::size_t batch_size = 4 * std::size_t{input.jobs};
  std::uint64_t events = 0;
  for (std::size_t first = 0; first < sources.size(); first += batch_size) {
    std::vector<perfetto::Part> parts(std::min(batch_size, sources.size() - first));
    parallel_for(parts.size(), input.jobs, [&](std::size_t turn) {
      const auto index = static_cast<std::uint32_t>(first + turn);
      parts[turn] = exporter.capture(index, read_again(sources[index], timeline.captures[index], options));
      progress.finished_one(sources[index].exports.front().size);
    });
    for (const perfetto::Part& part : parts) {
      out.append(part.bytes);
      events += part.events;
    }
  }
  return events;
}

void warn_if_too_large(std::string_view file, std::uint64_t events, std::string_view keys) {
  if (const auto cause = perfetto::too_large_for_browser(events)) {
    log::warning(fmt::format("{}: {} Cut it with {}, or open it with Perfetto's `trace_processor --httpd`.",
                             file, *cause, keys));
  }
}

void write_timeline(const ViewInput& input, const Timeline& timeline, perfetto::Level level,
                    OutputFile& out) {
  const bool filtered = !input.config.number_set("timeline.parser.step").is_all() ||
                        !input.config.list("timeline.parser.role").empty();
  const perfetto::TimelineExport exporter(timeline, level, filtered);
  out.append(exporter.overview().bytes);
  std::uint64_t events = exporter.overview().events;
  if (level != perfetto::Level::Stages) events += write_captures(input, timeline, exporter, out);
  warn_if_too_large(kTimelineFile, events,
                    "input.rank_list, timeline.parser.step, timeline.parser.role or "
                    "timeline.visualizer.perfetto_detail");
}

}  // namespace
}  // namespace perfetto_export

Output timeline_perfetto_output(const Config& config, const Timeline& timeline) {
  using namespace perfetto_export;
  return {.file = std::string(kTimelineFile),
          .description = "The run as a trace, to open in ui.perfetto.dev.",
          .stream = [&timeline, level = chosen_level(config)](const ViewInput& input, OutputFile& out) {
            write_timeline(input, timeline, level, out);
          }};
}

Output schedule_perfetto_output(const Schedule& schedule) {
  using namespace perfetto_export;
  return {std::string(kScheduleFile), "The schedules as a trace, to open in ui.perfetto.dev.", [&schedule] {
            perfetto::Part trace = perfetto::schedule_trace(schedule);
            warn_if_too_large(kScheduleFile, trace.events, "input.rank_list or schedule.parser.iterations");
            return std::move(trace.bytes);
          }};
}

}  // namespace rlinsight
