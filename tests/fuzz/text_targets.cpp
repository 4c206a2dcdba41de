#include <algorithm>
#include <fstream>
#include <sstream>

#include "app/arguments.h"
#include "input_folder.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/gates.h"
#include "targets.h"
#include "views.h"
#include "views/schedule/readers/simulation_file.h"
#include "whole_run.h"

namespace rlinsight::fuzz {
namespace {

// Nothing if it is refused, which must be as wrong usage.
template <typename Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    require(error.code() == ExitCode::Usage, std::string("a refusal exits with 2: ") + error.what());
    return std::nullopt;
  }
}

// The last word on a key wins, so the input cannot choose which files are opened.
std::string own_file(const Files& files, const std::string& key, const std::string& name) {
  return key + "=" + (files.contains(name) ? (scratch_folder() / name).string() : "null");
}

void check_saved(const Config& config) {
  const std::string saved = config.to_yaml();
  if (saved.size() > 100'000) return;  // interpolation can outgrow the limit on a file
  const Files files{{"config.yaml", saved}};
  write_files(files);
  require(load_config({own_file(files, "config_path", "config.yaml")}).to_yaml() == saved,
          "what --cfg prints loads as the same configuration");
}

// A table or a scenario is also applied, to a seed of another target. Returns whether there is one.
bool add_run_for_tables(Files& files) {
  static const Files logs = stored_inputs("seeds", "logs");
  static const Files traces = stored_inputs("seeds", "json");
  if (files.contains("timers.yaml")) {
    files["train.log"] = logs.at("slowdown");
    files["arguments"] += "\npipeline.views=log";
  } else if (files.contains("stages.yaml") || files.contains("kernels.yaml") ||
             files.contains("devices.yaml") || contains(files["arguments"], "what_if")) {
    files.merge(split_files(traces.at("torch_collectives"), {"prof_rank-0.json", "prof_rank-1.json"}));
    files["arguments"] += "\npipeline.views=timeline";
  } else {
    return false;
  }
  return true;
}

const std::string& stored_summary() {
  static const std::string json = [] {
    std::ostringstream text;
    text << std::ifstream(RLINSIGHT_SOURCE_DIR "/tests/fixtures/summary_format_1.json").rdbuf();
    return text.str();
  }();
  return json;
}

}  // namespace

bool read_csv(std::string_view input) {
  const FileTree tree =
      write_files(split_files(input, {"operator_memory.csv", "memory_record.csv", "trace_view.json",
                                      "expert_distribution_rank0_timestamp1.csv"}));
  const bool has_loads = show_heatmap(tree);
  return show_memory(tree) || has_loads;
}

bool read_stacks(std::string_view input) {
  FileTree tree =
      write_files(split_files(input, {"stacks_rank0.txt", "actor_update/rank1.folded", "baseline.txt"}));
  for (InputFile& file : tree.files) file.named_by_user = true;
  return show_flame(tree);
}

// An argument on each line.
bool read_overrides(std::string_view input) {
  Files files = split_files(input, {"arguments", "config.yaml", "stages.yaml", "kernels.yaml", "devices.yaml",
                                    "timers.yaml", "simulation.yaml"});
  const bool has_run = add_run_for_tables(files);
  const FileTree tree = write_files(files);
  if (files.contains("simulation.yaml")) {
    Diagnostics diagnostics;
    const std::filesystem::path path = scratch_folder() / "simulation.yaml";
    const bool has_entries = !read_simulation_file(path, "simulation.yaml", diagnostics).entries.empty();
    return looks_like_simulation_file(path) && has_entries;
  }
  std::vector<std::string> arguments;
  for (const std::string_view line : split(files["arguments"], '\n')) {
    if (!line.empty()) arguments.emplace_back(line.substr(0, line.find('\0')));
  }
  unless_refused([&] { return read_arguments(arguments, PathCheck::None); });
  arguments.push_back(own_file(files, "config_path", "config.yaml"));
  arguments.push_back(own_file(files, "timeline.parser.stage_table", "stages.yaml"));
  arguments.push_back(own_file(files, "timeline.parser.kernel_table", "kernels.yaml"));
  arguments.push_back(own_file(files, "timeline.parser.device_table", "devices.yaml"));
  arguments.push_back(own_file(files, "log.parser.timer_table", "timers.yaml"));
  const auto config = unless_refused([&] { return load_config(arguments); });
  if (!config) return false;
  if (has_run) return unless_refused([&] { return run_views(*config, tree); }).value_or(false);
  check_saved(*config);
  return true;
}

// A rule on each line.
bool read_gates(std::string_view input) {
  constexpr std::array kOpposites{Relation::Above,  Relation::AtLeast, Relation::Below,
                                  Relation::AtMost, Relation::Unequal, Relation::Equal};
  const StageTable stages;
  std::vector<GateRule> rules;
  for (const std::string_view line : split(input, '\n')) {
    auto rule = unless_refused([&] { return parse_gate_rule(line); });
    if (!rule) continue;
    unless_refused([&] {
      check_gate_words(*rule, stages);
      return true;
    });
    rules.push_back(*rule);
    rule->relation = kOpposites.at(static_cast<std::size_t>(rule->relation));
    rules.push_back(*rule);
  }
  if (rules.empty()) return false;
  const std::vector<GateResult> results = check_gates(rules, stored_summary(), {stages});
  require(results.size() == rules.size(), "each rule has a result");
  for (std::size_t index = 0; index < results.size(); index += 2)
    require(!results[index].passed || !results[index + 1].passed, "a rule and its opposite do not both pass");
  return std::ranges::any_of(results, &GateResult::passed);
}

}  // namespace rlinsight::fuzz
