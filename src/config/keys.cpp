#include "rlinsight/config/keys.h"

#include <algorithm>
#include <array>

namespace rlinsight::embedded {
std::string_view timeline_yaml();
std::string_view heatmap_yaml();
std::string_view precision_yaml();
std::string_view memory_yaml();
std::string_view schedule_yaml();
std::string_view flame_yaml();
}  // namespace rlinsight::embedded

namespace rlinsight::config {
namespace {

constexpr std::array kViews = {
    View{"timeline", embedded::timeline_yaml}, View{"heatmap", embedded::heatmap_yaml},
    View{"memory", embedded::memory_yaml},     View{"precision", embedded::precision_yaml},
    View{"schedule", embedded::schedule_yaml}, View{"flame", embedded::flame_yaml},
};

std::vector<std::string> available_views() {
  std::vector<std::string> names;
  names.reserve(kViews.size());
  for (const View& view : kViews) names.emplace_back(view.name);
  return names;
}

}  // namespace

const std::vector<Key>& all_keys() {
  using enum Kind;
  // The keys of one section stand together. Columns: name, kind, default, help, choices, min, max.
  // clang-format off
  static const std::vector<Key> keys = {
      {kPresetKey, Choices, "", "Runs these views with their built-in settings.", available_views()},
      {kFileKey, Path, "", "A YAML file of the keys below."},

      {"input.path", Paths, "", "Required. Profile files, or folders that are searched to any depth."},
      {"input.rank_list", Numbers, "all", "The ranks to read, in every view."},
      {"input.allow_partial", Flag, "false", "Exits with 0 instead of 4 when some input was lost."},

      {"output.path", Path, "output", "The folder for the reports; for the heatmap also FILE.png."},

      {"pipeline.type", Choice, "OfflineInsightPipeline", "Kept for the Python recipe's YAML files.",
       {"OfflineInsightPipeline"}},
      {"pipeline.jobs", Integer, "", "Worker threads; null means one per usable core.", {}, 1, 4096},
      {"pipeline.mpi_timeout_s", Integer, "60", "How long a process of rlinsight-mpi may be silent.", {}, 3, 86400},
      {kViewsKey, Choices, "", "The views to run, whichever other keys are set.", available_views()},

      {"timeline.parser.type", Choice, "auto", "The profiler's format; auto decides per file, by content.",
       {"auto", "mstx", "torch", "nvtx"}},
      {"timeline.parser.step", Numbers, "", "Keeps only these steps."},
      {"timeline.parser.role", Names, "", "Keeps only these roles or stages."},
      {"timeline.parser.stage_table", Path, "", "A YAML file that extends the built-in stage names."},
      {"timeline.visualizer.type", Choices, "html", "The outputs to write.", {"html", "png", "csv", "perfetto"}},
      {"timeline.visualizer.perfetto_detail", Choice, "all", "How much the Perfetto trace holds.", {"stages", "device", "all"}},
      {"timeline.visualizer.width", Integer, "2000", "The PNG's width before scaling.", {}, 400, 8000},
      {"timeline.visualizer.scale", Number, "2", "The PNG is width x scale pixels wide, at most 16000.",
       {}, 0.25, 8},
      {"timeline.visualizer.detail_mb", Number, "16",
       "Megabytes of kernel detail that the page may hold; 0 for none.", {}, 0, 1024},

      {"heatmap.parser.type", Choice, "gmm", "Reads msprobe and SGLang dumps of expert loads.", {"gmm"}},
      {"heatmap.parser.step", Numbers, "", "Keeps only these steps."},
      {"heatmap.parser.role", Names, "", "Keeps only these roles or stages."},
      {"heatmap.parser.group_list_type", Choice, "auto", "How a group_list holds its loads.",
       {"auto", "counts", "cumulative", "pairs"}},
      {"heatmap.visualizer.type", Choice, "gmm_heatmap", "Writes the PNG and the page.", {"gmm_heatmap"}},
      {"heatmap.visualizer.dpi", Integer, "200", "The PNG's resolution.", {}, 30, 1200},
      {"heatmap.visualizer.cmap", Word, "viridis", "A matplotlib colormap's name; add _r to reverse it."},
      {"heatmap.visualizer.gmm_per_layer", Integer, "3", "Grouped matmuls in one MoE layer.", {}, 1, 1024},

      {"memory.parser.type", Choice, "memory", "Reads Ascend memory tables, torch traces and CUDA snapshots.",
       {"memory"}},
      {"memory.parser.step", Numbers, "", "Keeps only these steps."},
      {"memory.parser.role", Names, "", "Keeps only these roles or stages."},
      {"memory.visualizer.type", Choice, "memory_html", "Writes a page per role and rank, and one for all.",
       {"memory_html"}},

      {"precision.parser.type", Choice, "msprobe", "Reads msprobe's dump.json.", {"msprobe"}},
      {"precision.parser.step", Numbers, "", "Keeps only these steps."},
      {"precision.parser.role", Names, "", "Keeps only these roles or stages."},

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

      {"flame.parser.type", Choice, "auto", "Decides per file, by content.", {"auto"}},
      {"flame.parser.step", Numbers, "", "Keeps only these steps."},
      {"flame.parser.role", Names, "", "Keeps only these roles or stages."},
      {"flame.parser.idle_only", Flag, "false", "For traces, counts only the time during which the device was idle."},
      {"flame.visualizer.type", Choices, "html", "The outputs to write.", {"html", "svg", "folded"}},

      {"baseline.path", Paths, "", "An earlier summary.json, or profiles, to compare this run with."},
      {"baseline.max_regression_pct", Number, "",
       "Fails the run when a stage is slower per step by more than this percentage.", {}, 0, 1e6},
      {"baseline.min_delta_ms", Number, "1", "A slowdown per step up to this never fails the run.",
       {}, 0, 1e9},

      {"gate.rules", Texts, "", "Limits on the metrics of summary.json; a broken one fails the run."},
  };
  // clang-format on
  return keys;
}

const Key* find_key(std::string_view name) {
  const auto found = std::ranges::find(all_keys(), name, &Key::name);
  return found == all_keys().end() ? nullptr : &*found;
}

const View* view_of(std::string_view name) {
  const auto* found = std::ranges::find(kViews, name.substr(0, name.find('.')), &View::name);
  return found == kViews.end() ? nullptr : found;
}

bool is_section(std::string_view name) {
  const std::string prefix = std::string(name) + '.';
  return std::ranges::any_of(all_keys(), [&](const Key& key) { return key.name.starts_with(prefix); });
}

bool takes_list(Kind kind) {
  return kind == Kind::Choices || kind == Kind::Names || kind == Kind::Paths || kind == Kind::Texts;
}

}  // namespace rlinsight::config
