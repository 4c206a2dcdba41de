#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "capture_search.h"
#include "reading.h"
#include "rlinsight/analysis/flame.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/problems/flame.h"
#include "rlinsight/base/text.h"
#include "rlinsight/parsers/stack_parsers.h"
#include "rlinsight/visualizers/flame_folded.h"
#include "rlinsight/visualizers/flame_outputs.h"
#include "views.h"

namespace rlinsight {
namespace flame_view {
namespace {

struct Sources {
  std::vector<StackFile> files;
  std::vector<CaptureSource> captures;
  std::vector<StackFile> stored;  // of a baseline that is an earlier report
  Diagnostics diagnostics;
  bool are_stored = false;  // `files` holds those of an earlier report

  [[nodiscard]] std::size_t count() const { return files.size() + captures.size(); }
};

// The stacks of an earlier report inside the input folder would all count again. A recording can have the
// same name and format, so the report says what was passed over.
void pass_over_own_outputs(Sources& sources) {
  std::erase_if(sources.files, [&](const StackFile& source) {
    const InputFile& file = source.file;
    std::error_code absent;
    const bool is_own = !file.named_by_user && file.path.filename() == "flame.folded" &&
                        std::filesystem::exists(file.path.parent_path() / "summary.json", absent);
    if (is_own) {
      sources.diagnostics.push_back(
          diagnose(problems::kEarlierOutput, file.relative,
                   "it is taken for an output of the report beside it, and left out"));
    }
    return is_own;
  });
}

// py-spy's users call their recordings flame.svg and flame.folded too.
void protect_recordings(const Config& config, const std::vector<StackFile>& recordings) {
  for (const std::string& type : config.list("flame.visualizer.type")) {
    const std::filesystem::path output = output_folder(config) / ("flame." + type);
    std::error_code absent;
    if (!std::filesystem::exists(output, absent)) continue;
    for (const StackFile& recording : recordings) {
      if (!std::filesystem::equivalent(recording.file.path, output, absent)) continue;
      throw Error(
          fmt::format("{} is an input, and the report would replace it. Set output.path to another folder.",
                      output.native()));
    }
  }
}

// A file that the user named must not be passed over in silence.
void report_unknown_files(const FileTree& rest, Sources& sources) {
  std::set<std::string> known;
  for (const CaptureSource& capture : sources.captures) {
    for (const InputFile& file : capture.exports) known.insert(file.relative);
    for (const Diagnostic& one : capture.unusable) known.insert(one.file);
  }
  for (const InputFile& file : rest.files) {
    if (!file.named_by_user || known.contains(file.relative)) continue;
    sources.diagnostics.push_back(
        file.size == 0
            ? diagnose(problems::kEmptyFile, file.relative, "the file is empty")
            : diagnose(problems::kForeignFile, file.relative, "it holds neither stacks nor a trace"));
  }
}

// An earlier report is a baseline if its stacks were written beside its summary.json.
std::vector<StackFile> stored_stacks(const FileTree& tree) {
  std::vector<StackFile> stored;
  for (const InputFile& file : tree.files) {
    if (!file.named_by_user && file.relative != "summary.json") continue;
    const std::filesystem::path path = file.path.parent_path() / "flame.folded";
    std::error_code absent;
    const std::uint64_t size = std::filesystem::file_size(path, absent);
    if (!absent && file.path.extension() == ".json")
      stored.push_back({{.path = path, .relative = "flame.folded", .size = size, .site = file.site}});
  }
  return stored;
}

struct FindStacks {
  static constexpr std::string_view kName = "find stacks";
  using Item = FileTree;
  bool named = false;
  bool is_baseline = false;
  bool is_only_view = false;

  Sources operator()(const FileTree& tree, Process& here) const {
    Sources sources{.files = find_stack_files(tree, named, here.jobs)};
    if (named) {
      std::set<std::string> taken;
      for (const StackFile& one : sources.files) taken.insert(one.file.relative);
      FileTree rest = tree;
      std::erase_if(rest.files, [&](const InputFile& file) { return taken.contains(file.relative); });
      CaptureSearch search = find_captures(rest, here.jobs);
      sources.captures = std::move(search.sources);
      sources.diagnostics = std::move(search.diagnostics);
      if (!is_baseline && is_only_view) report_unknown_files(rest, sources);
    }
    pass_over_own_outputs(sources);
    if (is_baseline) sources.stored = stored_stacks(tree);
    return sources;
  }
};

Sources find_sources(const ViewInput& input, const NumberSet& ranks) {
  const FindStacks task{input.named, input.is_baseline, input.config.named_views().size() == 1};
  std::vector<Sources> searches = input.cluster.collect(task, input.files.trees);
  Sources sources{.files = join_found(searches, &Sources::files),
                  .captures = join_found(searches, &Sources::captures, capture_stem),
                  .diagnostics = join_diagnostics(searches)};
  std::erase_if(sources.captures,
                [&](const CaptureSource& one) { return one.named_rank && !ranks.contains(*one.named_rank); });
  sources.are_stored = sources.count() == 0;
  if (sources.are_stored) sources.files = join_found(searches, &Sources::stored);
  return sources;
}

struct ReadStacks {
  static constexpr std::string_view kName = "read stacks";
  struct Item {
    std::optional<CaptureSource> capture;
    std::optional<StackFile> file;  // where there is no capture

    [[nodiscard]] std::uint64_t size() const {
      return (capture ? size_of(*capture) : 0) + (file ? file->file.size : 0);
    }
  };
  StageTable stages;
  NumberSet ranks;

  StackProfile operator()(const Item& item, Process& /*here*/) const {
    StackProfile profile;
    if (item.file) read_stack_file(*item.file, stages, profile);
    if (!item.capture) return profile;
    const ParseOptions options{.stages = stages, .ranks = ranks, .needs = {.host_ops = true}};
    const Trace trace = read_capture(*item.capture, options, profile.file);
    profile.format = item.capture->parser->name;
    if (!trace.origin.rank || ranks.contains(*trace.origin.rank)) profile_of_trace(trace, stages, profile);
    return profile;
  }
};

// Merges in order of path, so that sums do not depend on the number of threads or processes.
Diagnostics merge_sources(const Sources& sources, const ViewInput& input, const StageTable& stages,
                          const StackFilter& filter, FlameBuilder& builder) {
  Diagnostics diagnostics = sources.diagnostics;
  if (sources.count() == 0) return diagnostics;
  std::vector<ReadStacks::Item> items;
  items.reserve(sources.count());
  for (const StackFile& file : sources.files) items.push_back({.file = file});
  for (const CaptureSource& capture : sources.captures) items.push_back({.capture = capture});
  read_in_order(input.cluster, ReadStacks{stages, filter.ranks}, items,
                input.is_baseline ? "baseline profile" : "profile", [&](const StackProfile& profile) {
                  builder.add(profile, filter, input.is_baseline, diagnostics);
                });
  return diagnostics;
}

void merge_baseline(const ViewInput& run, const StageTable& stages, StackFilter filter, FlameBuilder& builder,
                    Report& report) {
  if (run.named && !report.timeline && run.config.has("baseline.max_regression_pct")) {
    throw Error(
        "baseline.max_regression_pct limits the stages of the timeline, not stacks. Use "
        "preset=[timeline,flame], or gate.rules.",
        ExitCode::Usage);
  }
  const ViewInput input = run.of_baseline();
  filter.steps = {};  // a baseline has its own step numbers
  Sources sources = find_sources(input, filter.ranks);
  if (!sources.are_stored) protect_recordings(run.config, sources.files);
  sources.diagnostics = input.files.diagnostics;
  for (Diagnostic& one : merge_sources(sources, input, stages, filter, builder)) {
    if (one.severity == Severity::Note) continue;
    one.file.insert(0, "baseline: ");
    report.diagnostics.push_back(std::move(one));
  }
  if (builder.has_stacks(true)) return;
  report.diagnostics.push_back(diagnose(
      problems::kWeakBaseline, "",
      fmt::format("the baseline {} has no stacks to compare with. A flame graph needs profiles, or a "
                  "report with flame.folded",
                  joined(run.config.list("baseline.path"), ", "))));
}

NothingToShow no_stacks(const StackFilter& filter, std::size_t sources) {
  std::vector<std::string> keys;
  if (!filter.ranks.is_all()) keys.emplace_back("input.rank_list");
  if (!filter.steps.is_all()) keys.emplace_back("flame.parser.step");
  if (!filter.stages.empty()) keys.emplace_back("flame.parser.role");
  if (filter.idle_only) keys.emplace_back("flame.parser.idle_only");
  if (sources == 0) {
    return {
        fmt::format("the flame view needs py-spy recordings (raw, speedscope, chrometrace or SVG), torch's "
                    "exported stacks or, with preset=flame, torch, Ascend or Nsight traces{}.",
                    filter.ranks.is_all() ? "" : " of the ranks in input.rank_list")};
  }
  if (keys.empty())
    return {fmt::format("no stack could be read from its {}.", counted(sources, "file")), true};
  return {fmt::format("no stack of its {} passes {}. Run without that to see what there is.",
                      counted(sources, "file"), joined(keys, " and ")),
          true};
}

}  // namespace
}  // namespace flame_view

std::optional<NothingToShow> analyse_flame(const ViewInput& input, Report& report) {
  const Config& config = input.config;
  StackFilter filter{.ranks = config.number_set("input.rank_list"),
                     .steps = config.number_set("flame.parser.step"),
                     .idle_only = config.flag("flame.parser.idle_only")};
  const flame_view::Sources sources = flame_view::find_sources(input, filter.ranks);
  if (sources.count() == 0 && !input.named) {
    std::ranges::copy(sources.diagnostics, std::back_inserter(report.diagnostics));
    return flame_view::no_stacks(filter, 0);
  }
  flame_view::protect_recordings(config, sources.files);
  const StageTable stages = load_stage_table(config);
  for (const std::string& role : config.list("flame.parser.role"))
    filter.stages.insert(stages.stage_of(role));

  FlameBuilder builder;
  std::ranges::move(flame_view::merge_sources(sources, input, stages, filter, builder),
                    std::back_inserter(report.diagnostics));
  if (!builder.has_stacks(false)) return flame_view::no_stacks(filter, sources.count());
  if (input.baseline != nullptr) flame_view::merge_baseline(input, stages, filter, builder, report);
  Flame& flame = report.flame.emplace(builder.finish(report.diagnostics));
  flame.title = input.files.title;
  flame.idle_only = filter.idle_only;
  return std::nullopt;
}

std::vector<Output> flame_outputs(const Config& config, const Report& report) {
  const auto wants = [&](std::string_view type) { return config.lists("flame.visualizer.type", type); };
  std::vector<Output> outputs;
  if (wants("html"))
    outputs.push_back(
        {"flame.html", "Where the host's time goes.", [&report] { return flame_html(report); }});
  if (wants("svg"))
    outputs.push_back(
        {"flame.svg", "The flame graph as a picture.", [&report] { return flame_svg(report); }});
  if (wants("folded")) {
    outputs.push_back({"flame.folded", "The merged stacks as text, for other tools and as a baseline.",
                       [&report] { return report.flame ? flame_folded(*report.flame) : std::string(); }});
  }
  return outputs;
}

}  // namespace rlinsight
