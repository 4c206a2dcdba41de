#include "read_baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "baseline.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight {
namespace {

RunFigures read_stored_baseline(const InputFile& file, const ViewInput& input) {
  constexpr std::size_t kLargestSummary = std::size_t{1} << 30U;

  const InputFile readable = ensure_on_site(input.cluster, file, kRootSite);
  try {
    return figures_of_summary(read_head(readable.path, kLargestSummary), input.stages);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use {} as a baseline: {}. Give an intact summary.json, or the profiles.",
                            file.path.string(), error.what()));
  }
}

const InputFile* find_summary(const Input& files) {
  for (const FileTree& tree : files.trees) {
    const auto found = std::ranges::find_if(tree.files, [](const InputFile& file) {
      return file.named_by_user || file.relative == "summary.json";
    });
    if (found != tree.files.end()) return &*found;
  }
  return nullptr;
}

// Profiles come first: a folder of them may hold a report of its own.
RunFigures read_baseline(const ViewInput& input, TimelineReader& profiles, Report& report) {
  Diagnostics& diagnostics = report.diagnostics;
  Diagnostics found = input.files.diagnostics;
  const auto outcome = profiles.finish(found);
  for (Diagnostic& one : found) {
    if (one.severity != Severity::Loss) continue;
    one.file = "baseline: " + one.file;
    diagnostics.push_back(one);
  }
  if (const auto* result = std::get_if<TimelineResult>(&outcome)) return figures_of(*result);
  if (std::get<NothingToShow>(outcome).found_files) return {};

  const InputFile* const summary = find_summary(input.files);
  if (summary == nullptr) return {};
  const bool is_log = report.link.logs_were_compared &&
                      !is_own_summary_json(ensure_on_site(input.cluster, *summary, kRootSite).path);
  if (is_log) return {};
  RunFigures stored = read_stored_baseline(*summary, input);
  if (!stored.complete)
    diagnostics.push_back(
        diagnose(problems::kWeakBaseline, "", "the baseline's run had lost some of its input"));
  return stored;
}

// A stored summary has every stage, but one that a filter keeps out of this run is not missing from it.
void drop_unchosen_stages(RunFigures& baseline, const ViewInput& input, const Timeline& timeline) {
  const std::vector<std::string> roles = input.config.list("timeline.parser.role");
  const std::size_t dropped = std::erase_if(baseline.stages, [&](const auto& stage) {
    const auto names_it = [&](const std::string& role) { return input.stages.stage_of(role) == stage.first; };
    if (std::ranges::count(timeline.stages, stage.first, &Stage::name) > 0) return false;
    return std::ranges::count(timeline.filtered_stages, stage.first) > 0 ||
           (!roles.empty() && std::ranges::none_of(roles, names_it));
  });
  if (dropped > 0) baseline.step.reset();
}

}  // namespace

void compare_timelines(const ViewInput& baseline, TimelineReader& profiles, TimelineResult& result,
                       Report& report) {
  const Config& config = baseline.config;
  RunFigures figures = read_baseline(baseline, profiles, report);
  const bool has_timeline = !figures.stages.empty();
  drop_unchosen_stages(figures, baseline, result.timeline);
  RegressionLimits limits{.min_delta = std::llround(config.number("baseline.min_delta_ms") * kMillisecond)};
  if (config.has("baseline.max_regression_pct"))
    limits.max_pct = config.number("baseline.max_regression_pct");
  if (has_timeline) return compare_with_baseline(result, figures, baseline.files.title, limits, report);

  // It may be meant for another view.
  const std::string cause = fmt::format("the baseline {} has no timeline to compare with",
                                        joined(config.list("baseline.path"), ", "));
  if (limits.max_pct && !report.link.logs_were_compared)
    throw Error(cause + ". Give an earlier summary.json or profile folder.");
  report.diagnostics.push_back(diagnose(problems::kWeakBaseline, "", cause));
}

void fail_regression_gate(const Config& config, Report& report) {
  if (!config.has("baseline.max_regression_pct")) return;
  report.gates.push_back({.rule = regression_rule(config.number("baseline.max_regression_pct")),
                          .message = "This run has no timeline to compare with the baseline."});
}

}  // namespace rlinsight
