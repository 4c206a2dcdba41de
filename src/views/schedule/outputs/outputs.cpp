#include "outputs.h"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "primus_dump.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// One harmless path component, which no other run has even where case does not count.
std::string folder_name(std::string_view run, std::set<std::string>& taken) {
  std::string stem = shortened(run, 50);
  for (char& letter : stem) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x80 && std::isalnum(byte) == 0 && letter != '-' && letter != '.') letter = '_';
  }
  if (stem.starts_with('.') || stem.starts_with('-')) stem.front() = '_';
  std::string name = stem;
  for (int copy = 2; !taken.insert(lowercase(name)).second; ++copy) name = fmt::format("{}_{}", stem, copy);
  return name;
}

void add_dump_outputs(const std::shared_ptr<const Schedule>& schedule, std::vector<Output>& outputs) {
  std::set<std::string> taken;
  for (const ScheduleRun& run : schedule->runs) {
    const std::vector<PipelineRank>& ranks = run.iterations.front().ranks;
    if (ranks.front().activations.empty()) continue;
    const std::string folder = fmt::format("{}/{}", kDumpFolder, folder_name(run.name, taken));
    outputs.push_back({folder + "/config.json", "",
                       [schedule, &run](const Report& /*report*/) { return primus_config_json(run); }});
    for (const PipelineRank& rank : ranks) {
      outputs.push_back({fmt::format("{}/pp_rank_{}.json", folder, rank.rank), "",
                         [schedule, &rank](const Report& /*report*/) { return primus_rank_json(rank); }});
    }
  }
  if (taken.empty()) {
    log::warning(
        "no Primus dump is written, since nothing was simulated. Give a simulator's YAML file, or set "
        "schedule.parser.predicted_runs.");
  }
}

std::string perfetto_bytes(const Schedule& schedule) {
  perfetto::Part trace = perfetto::schedule_trace(schedule);
  perfetto::warn_if_too_large("schedule.pftrace", trace.events,
                              "input.rank_list or schedule.parser.iterations");
  return std::move(trace.bytes);
}

}  // namespace

ViewResult schedule_result(const ViewInput& input, const std::shared_ptr<const Schedule>& schedule,
                           Report& so_far) {
  const Config& config = input.config;
  const auto wants = [&](std::string_view type) { return config.lists("schedule.visualizer.type", type); };
  const picture::Size size{static_cast<int>(config.integer("schedule.visualizer.width")),
                           config.number("schedule.visualizer.scale")};
  std::vector<Output> outputs;
  if (wants("html")) {
    const auto budget = static_cast<std::size_t>(config.number("schedule.visualizer.detail_mb") * 1e6);
    const auto detail =
        std::make_shared<const schedule_page::Detail>(schedule_page::detail_within(*schedule, budget));
    add_diagnostics(so_far, schedule_page::detail_notes(*schedule, *detail));
    outputs.push_back({"schedule.html", "Pipeline schedules, their bubbles, and what others would gain.",
                       [=](const Report& report) { return schedule_html(*schedule, *detail, report); }});
  }
  if (wants("png")) {
    outputs.push_back({"schedule.png", "The schedules as a picture.",
                       [=](const Report& report) { return schedule_png(*schedule, report, size); }});
  }
  if (wants("perfetto")) {
    outputs.push_back({"schedule.pftrace", "The schedules as a trace, to open in ui.perfetto.dev.",
                       [=](const Report& /*report*/) { return perfetto_bytes(*schedule); }});
  }
  if (wants("primus")) add_dump_outputs(schedule, outputs);
  return {.headline = {"Schedule", "schedule.html", schedule->title, schedule->synthetic,
                       schedule_headline(*schedule)},
          .json = {{"schedule", [schedule](JsonWriter& json) { write_schedule_json(json, *schedule); }}},
          .sections = schedule_sections(*schedule),
          .outputs = std::move(outputs)};
}

}  // namespace rlinsight
