#include "rlinsight/app/keys.h"

#include <algorithm>

#include "rlinsight/base/error.h"
#include "views.h"

namespace rlinsight {
namespace {

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> keys_before_views(const std::vector<std::string>& views) {
  using enum config::Kind;
  // clang-format off
  return {
      {config::kPresetKey, Choices, "", "Runs these views.", views},
      {config::kFileKey, Path, "", "A YAML file that sets any of the other keys."},
      {"input.path", Paths, "", "Logs, profile files, or folders that are searched to any depth. Required, as this key or as PATH."},
      {"input.rank_list", Numbers, "all", "The ranks to read, in every view."},
      {"input.run", Integer, "", "Of several runs in one folder, which to show; 1 is the oldest, and null the newest.",
       {}, 1, 1e6},
      {"input.allow_partial", Flag, "false", "Exits with 0 instead of 4 when some input was lost."},
      {"output.path", Path, "output", "The folder for the report, which -o also sets. For the heatmap it may be FILE.png."},
      {"pipeline.type", Choice, "OfflineInsightPipeline", "Kept for the Python recipe's YAML files.",
       {"OfflineInsightPipeline"}},
      {"pipeline.jobs", Integer, "", "Worker threads; null means one per usable core.", {}, 1, 4096},
      {"pipeline.mpi_timeout_s", Integer, "60", "How long a process of rlinsight-mpi may be silent.", {}, 3, 86400},
      {config::kViewsKey, Choices, "", "The views to run, whichever other keys are set.", views},
  };
  // clang-format on
}

std::vector<config::Key> keys_after_views() {
  using enum config::Kind;
  // clang-format off
  return {
      {"baseline.path", Paths, "", "An earlier summary.json, a log or profiles, to compare this run with."},
      {"baseline.max_regression_pct", Number, "",
       "Fails the run when a stage is slower per step by more than this percentage.", {}, 0, 1e6},
      {"baseline.min_delta_ms", Number, "1", "A slowdown per step up to this never fails the run.",
       {}, 0, 1e9},
      {"baseline.per", Choice, "step", "Whether a log's stages are compared by their time per step or per token.",
       {"step", "token"}},
      {"gate.rules", Texts, "", "Limits on the metrics of summary.json; a broken one fails the run."},
  };
  // clang-format on
}

config::KeyTable make_key_table() {
  config::KeyTable table;
  for (const View& view : all_views()) table.views.emplace_back(view.name);
  table.keys = keys_before_views(table.views);
  for (const View& view : all_views()) std::ranges::copy(view.keys, std::back_inserter(table.keys));
  std::ranges::copy(keys_after_views(), std::back_inserter(table.keys));
  return table;
}

}  // namespace

const config::KeyTable& key_table() {
  static const config::KeyTable table = make_key_table();
  return table;
}

Config load_config(const std::vector<std::string>& arguments) {
  Config config = Config::load(key_table(), arguments);
  for (const View& view : all_views()) {
    if (view.check_keys != nullptr) view.check_keys(config);
  }
  return config;
}

void check_regression_limit(const Config& config) {
  if (config.has("baseline.max_regression_pct") && !config.has("baseline.path")) {
    throw Error("baseline.max_regression_pct needs baseline.path, an earlier summary.json or profile folder.",
                ExitCode::Usage);
  }
  if (config.has("baseline.max_regression_pct") && !config.named_views().empty() &&
      !config.named_views().contains("timeline") && !config.named_views().contains("log")) {
    throw Error(
        "baseline.max_regression_pct limits the stages of the timeline or of a log, and neither is among the "
        "views. Add timeline or log to preset, or use gate.rules.",
        ExitCode::Usage);
  }
}

StageTable stage_table_of(const Config& config) {
  return load_stage_table(config, "timeline.parser.stage_table");
}

KernelTable kernel_table_of(const Config& config) {
  return load_kernel_table(config, "timeline.parser.kernel_table");
}

}  // namespace rlinsight
