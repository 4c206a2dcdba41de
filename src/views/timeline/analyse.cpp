#include "analyse.h"

#include <algorithm>

#include "baseline/read_baseline.h"
#include "diagnosis/typical_steps.h"
#include "findings.h"
#include "outputs/outputs.h"
#include "timeline_reader.h"

namespace rlinsight {
namespace {

class TimelineAnalysis : public Analysis {
 public:
  explicit TimelineAnalysis(const ViewInput& input) : input_(input), run_(input) {
    if (input.baseline != nullptr && run_.has_captures()) baseline_.emplace(*input.baseline);
  }

  [[nodiscard]] bool has_input() const override { return run_.has_captures(); }

  ViewOutcome finish(Report& report) override {
    Diagnostics diagnostics = input_.files.diagnostics;
    auto outcome = run_.finish(diagnostics);
    add_diagnostics(report, std::move(diagnostics));
    if (auto* nothing = std::get_if<NothingToShow>(&outcome)) {
      if (nothing->found_files || !report.link.logs_were_compared)
        fail_regression_gate(input_.config, report);
      return std::move(*nothing);
    }

    const auto result = std::make_shared<TimelineResult>(std::get<TimelineResult>(std::move(outcome)));
    link_with_log(*result, report.link);
    const auto has_page = [&](std::string_view key) { return input_.config.lists(key, "html"); };
    if (!has_page("log.visualizer.type") || !has_page("timeline.visualizer.type"))
      report.link.profiled_steps.clear();
    if (baseline_) compare_timelines(*input_.baseline, *baseline_, *result, report);
    if (result->comparison) {
      std::ranges::copy(result->comparison->gaps, std::back_inserter(report.unjudged));
    } else {
      report.unjudged.push_back(
          {&finding_kinds::kRegression, std::nullopt, "no baseline.path has a timeline"});
    }
    std::ranges::copy(result->diagnosis.unjudged, std::back_inserter(report.unjudged));
    for (const Finding& finding : result->diagnosis.findings) report.findings.push_back(finding);
    return timeline_result(input_, result);
  }

 private:
  const ViewInput& input_;
  TimelineReader run_;
  std::optional<TimelineReader> baseline_;
};

}  // namespace

std::unique_ptr<Analysis> start_timeline(const ViewInput& input) {
  return std::make_unique<TimelineAnalysis>(input);
}

}  // namespace rlinsight
