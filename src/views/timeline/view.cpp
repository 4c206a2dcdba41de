#include "view.h"

#include <fmt/format.h>

#include "analyse.h"
#include "findings.h"
#include "operators/known_devices.h"
#include "outputs/outputs.h"
#include "probe.h"
#include "replay/scenario.h"
#include "rlinsight/base/error.h"
#include "rlinsight/io/database_writer.h"

namespace rlinsight {
namespace {

std::vector<std::string> parser_types() {
  std::vector<std::string> types{"auto"};
  for (const TraceFormat& format : trace_formats()) types.emplace_back(format.name);
  return types;
}

void check_picture_width(const Config& config) {
  constexpr double kWidestPicture = 16'000;
  const double pixels =
      config.number("timeline.visualizer.width") * config.number("timeline.visualizer.scale");
  if (pixels <= kWidestPicture) return;
  throw Error(
      fmt::format(
          "timeline.visualizer.width x scale is {:.0f} pixels, above the limit of {}. Lower one of them.",
          pixels, kWidestPicture),
      ExitCode::Usage);
}

void check_timeline_keys(const Config& config) {
  check_picture_width(config);
  parse_scenarios(config.list(kWhatIfKey));
  if (config.has("timeline.parser.device") || config.has("timeline.parser.device_table"))
    chosen_device(config, load_device_table(config));
}

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> timeline_keys() {
  using enum config::Kind;
  // clang-format off
  return {
      {"timeline.parser.type", Choice, "auto", "The profiler's format; auto decides per file, by content.",
       parser_types()},
      {"timeline.parser.step", Numbers, "", "Keeps only these steps."},
      {"timeline.parser.role", Names, "", "Keeps only these roles or stages."},
      {"timeline.parser.stage_table", Path, "", "A YAML file that extends the built-in stage names."},
      {"timeline.parser.kernel_table", Path, "", "A YAML file that extends the built-in names of communication kernels, and the classes of kernels and operators."},
      {"timeline.parser.device", Word, "", "The device whose peaks operators are rated against, in place of the one that the profile names."},
      {"timeline.parser.device_table", Path, "", "A YAML file that extends the built-in peaks of devices."},
      {kWhatIfKey, Texts, "", "Scenarios to replay, such as ['comm=0.5','kernel:flash=0.7+host=0.5','rank:3=median']."},
      {"timeline.visualizer.type", Choices, "html", "The outputs to write.", {"html", "png", "csv", "perfetto", "sqlite"}},
      {"timeline.visualizer.perfetto_detail", Choice, "all", "How much the Perfetto trace holds.", {"stages", "device", "all"}},
      {"timeline.visualizer.width", Integer, "2000", "The PNG's width before scaling.", {}, 400, 8000},
      {"timeline.visualizer.scale", Number, "2", "The PNG is width x scale pixels wide, at most 16000.",
       {}, 0.25, 8},
      {"timeline.visualizer.detail_mb", Number, "16",
       "Megabytes of kernel detail that the page may hold; 0 for none.", {}, 0, 1024},
  };
  // clang-format on
}

}  // namespace

View make_timeline_view() {
  return {
      .name = "timeline",
      .help = {.summary =
                   "what each rank did in the profiled steps, what was slow, and what a fix would save",
               .reads = "PyTorch Profiler traces (.json or .json.gz), Nsight Systems exports (.sqlite or "
                        ".jsonl), or Ascend profiles (*_ascend_pt folders).",
               .example =
                   "rlinsight profiles timeline.visualizer.type=html,perfetto 'timeline.what_if=[comm=0.5]'",
               .manual = "timeline-page.md"},
      .keys = timeline_keys(),
      .finding_kinds = finding_kinds::kOfTimeline,
      .outputs = {{"rl_timeline.html", "html", is_own_page},
                  {"rl_timeline.png", "png", is_own_picture},
                  {"rl_timeline.csv", "csv", is_own_timeline_csv},
                  {"rl_timeline.pftrace", "perfetto", is_own_perfetto_trace},
                  {"rl_timeline.sqlite", "sqlite", is_own_database}},
      .start = start_timeline,
      .has_files = has_timeline_files,
      .fits_captures = [](const CaptureContents& contents) { return contents.events; },
      .check_keys = check_timeline_keys};
}

}  // namespace rlinsight
