#include "whole_run.h"

#include <algorithm>

#include "app/views.h"
#include "input_folder.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/error.h"
#include "rlinsight/report/summary.h"

namespace rlinsight::fuzz {
namespace {

bool summarise(const View& view, const ViewInput& input) {
  const std::unique_ptr<Analysis> analysis = view.start(input);
  input.captures.read("capture");
  if (input.baseline != nullptr) input.baseline->captures.read("baseline capture");
  Report report;
  ViewOutcome outcome = analysis->finish(report);
  auto* const result = std::get_if<ViewResult>(&outcome);
  if (result == nullptr) return false;
  result->finding_kinds = view.finding_kinds;
  sort_report(report);
  summary_json(report, {result, 1});
  summary_markdown(report, {result, 1});
  return true;
}

}  // namespace

bool run_views(const Config& config, FileTree files, FileTree baseline) {
  const bool compares = !baseline.files.empty();
  const Input own{.trees = {std::move(files)}};
  const Input earlier{.trees = {std::move(baseline)}};
  const StageTable stages =
      config.has("timeline.parser.stage_table") ? stage_table_of(config) : builtin_stages();
  const KernelTable kernels =
      config.has("timeline.parser.kernel_table") ? kernel_table_of(config) : builtin_kernels();
  const OutputPlace nowhere;
  const NumberSet ranks;
  Cluster cluster(nullptr, 1);
  bool shows = false;
  for (const View* view : chosen_views(config)) {
    CaptureReader captures(cluster, own, stages, kernels, ranks);
    CaptureReader earlier_captures(cluster, earlier, stages, kernels, ranks);
    const ViewInput before{config, stages, nowhere, cluster, earlier, earlier_captures, nullptr, true};
    shows |=
        summarise(*view, {config, stages, nowhere, cluster, own, captures, compares ? &before : nullptr});
  }
  return shows;
}

bool compare_with_summary(const Config& config, FileTree tree) {
  const auto summary = std::ranges::find(tree.files, "summary.json", &InputFile::relative);
  FileTree baseline{.files = {*summary}};
  tree.files.erase(summary);
  try {
    return run_views(config, std::move(tree), std::move(baseline));
  } catch (const Error&) {
    return false;
  }
}

Config comparing_config(const std::string& view) {
  return load_config({"preset=" + view, "baseline.path=summary.json", "baseline.max_regression_pct=5"});
}

}  // namespace rlinsight::fuzz
