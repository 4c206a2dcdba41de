#include "view.h"

#include "analyse.h"
#include "findings.h"
#include "outputs/primus_dump.h"
#include "probe.h"

namespace rlinsight {
namespace {

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> schedule_keys() {
  using enum config::Kind;
  // clang-format off
  return {
      {"schedule.parser.type", Choice, "auto", "primus reads a dump, and simulator a YAML file.",
       {"auto", "primus", "simulator"}},
      {"schedule.parser.step", Numbers, "", "Another name for schedule.parser.iterations."},
      {"schedule.parser.role", Names, "", "Keeps only the runs of these names."},
      {"schedule.parser.iterations", Numbers, "all", "Keeps only these iterations of measured runs."},
      {"schedule.parser.what_if", Flag, "true", "Simulates other schedules with a measured run's op times."},
      {"schedule.parser.wgrad_share", Number, "0.5",
       "For the what-if: the weight gradient's share of a backward that is timed as one.", {}, 0, 1},
      {"schedule.parser.predicted_runs", Integer, "0",
       "Adds this many of a what-if's best schedules as simulated runs.", {}, 0, 100},
      {"schedule.parser.comm_time_ms", Number, "",
       "The time from one rank to the next; replaces a YAML file's comm_time.", {}, 0, 1e9},
      {"schedule.visualizer.type", Choices, "html", "The outputs to write; primus writes simulations as dumps.",
       {"html", "png", "perfetto", "primus"}},
      {"schedule.visualizer.width", Integer, "2000", "The PNG's width before scaling.", {}, 400, 8000},
      {"schedule.visualizer.scale", Number, "2", "The PNG is width x scale pixels wide, at most 16000.",
       {}, 0.25, 8},
      {"schedule.visualizer.detail_mb", Number, "16",
       "Megabytes of ops that the page may hold; 0 for none.", {}, 0, 1024},
  };
  // clang-format on
}

}  // namespace

View make_schedule_view() {
  return {
      .name = "schedule",
      .help = {.summary = "pipeline-parallel schedules, measured or simulated, and their idle time (bubbles)",
               .reads = "A Primus dump (a folder with config.json and pp_rank_N.json), or a YAML file of "
                        "schedules to simulate.",
               .example =
                   "rlinsight pp_data schedule.parser.iterations=3-5 schedule.visualizer.type=html,png",
               .manual = "schedule.md"},
      .keys = schedule_keys(),
      .finding_kinds = finding_kinds::kOfSchedule,
      .outputs = {{"schedule.html", "html", is_own_page},
                  {"schedule.png", "png", is_own_picture},
                  {"schedule.pftrace", "perfetto", is_own_perfetto_trace},
                  {"schedule_dumps/*/config.json", "primus", is_of_own_dump},
                  {"schedule_dumps/*/pp_rank_*[0-9].json", "primus", is_of_own_dump}},
      .start = start_without_captures<analyse_schedule>,
      .has_files = has_schedule_files};
}

}  // namespace rlinsight
