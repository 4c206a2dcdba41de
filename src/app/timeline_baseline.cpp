#include "timeline_baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/analysis/baseline.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight {
namespace {

RunFigures read_stored_baseline(const InputFile& file, const ViewInput& input) {
  constexpr std::size_t kLargestSummary = std::size_t{1} << 30U;
  const StageTable stages = load_stage_table(input.config);
  const InputFile readable = within_reach(input.cluster, file, kRootSite);
  try {
    return figures_of_summary(read_head(readable.path, kLargestSummary), stages);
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
RunFigures read_baseline(const ViewInput& input, Diagnostics& diagnostics) {
  Report baseline{.diagnostics = input.files.diagnostics};
  const auto nothing = read_timeline(input, baseline);
  for (Diagnostic& one : baseline.diagnostics) {
    if (one.severity != Severity::Loss) continue;
    one.file = "baseline: " + one.file;
    diagnostics.push_back(one);
  }
  if (!nothing || nothing->found_files) return figures_of(baseline);

  const InputFile* const summary = find_summary(input.files);
  if (summary == nullptr) return {};
  RunFigures stored = read_stored_baseline(*summary, input);
  if (!stored.complete)
    diagnostics.push_back(
        diagnose(problems::kWeakBaseline, "", "the baseline's run had lost some of its input"));
  return stored;
}

}  // namespace

void compare_timelines(const ViewInput& input, Report& report) {
  const Config& config = input.config;
  const RunFigures baseline = read_baseline(input.of_baseline(), report.diagnostics);
  RegressionLimits limits{.min_delta = std::llround(config.number("baseline.min_delta_ms") * kMillisecond)};
  if (config.has("baseline.max_regression_pct"))
    limits.max_pct = config.number("baseline.max_regression_pct");
  if (!baseline.stages.empty()) return compare_with_baseline(report, baseline, input.baseline->title, limits);

  // It may be meant for another view.
  const std::string cause = fmt::format("the baseline {} has no timeline to compare with",
                                        joined(config.list("baseline.path"), ", "));
  if (limits.max_pct) throw Error(cause + ". Give an earlier summary.json or profile folder.");
  report.diagnostics.push_back(diagnose(problems::kWeakBaseline, "", cause));
}

}  // namespace rlinsight
