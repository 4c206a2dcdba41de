#include "analyse.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/questions.h"
#include "baseline.h"
#include "findings.h"
#include "outputs/outputs.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/roles.h"
#include "runs/read_runs.h"

namespace rlinsight::log_view {
namespace {

NothingToShow no_runs(const ViewInput& input, std::size_t files) {
  if (files == 0) {
    return {
        "the log view needs the console log, JSON lines, TensorBoard events or CSV export of an RL run, with "
        "timers such as timing_s/step. log.parser.timer_table adds other names."};
  }
  if (input.config.has("log.parser.step"))
    return {fmt::format("no step of its {} passes log.parser.step. Run without that to see what there is.",
                        counted(files, "log")),
            true};
  return {fmt::format("no step could be read from its {}.", counted(files, "log")), true};
}

void compare(Result& result, const ViewInput& input, const TimerTable& table, Report& report) {
  const std::vector<EarlierRun> earlier = input.baseline != nullptr
                                              ? read_earlier_runs(*input.baseline, table, report.diagnostics)
                                              : std::vector<EarlierRun>();
  report.link.logs_were_compared = !earlier.empty();
  if (!earlier.empty()) return compare_runs(result, earlier, input, report);
  report.unjudged.push_back({&kRegression, std::nullopt, "no baseline.path has a log"});
  // With profiles, the baseline is meant for the timeline.
  const bool has_timeline = !input.captures.search().sources.empty() &&
                            (!input.named() || input.config.named_views().contains("timeline"));
  if (input.baseline == nullptr || has_timeline) return;
  const std::string cause = fmt::format("the baseline {} has no log to compare with",
                                        joined(input.config.list("baseline.path"), ", "));
  if (input.config.has("baseline.max_regression_pct"))
    throw Error(cause + ". Give an earlier log, or the summary.json of one.");
  report.diagnostics.push_back(diagnose(problems::kWeakBaseline, "", cause));
}

// The step's sums stay whole, so that shares keep their meaning.
void keep_chosen_stages(Result& result, const ViewInput& input) {
  std::set<std::string> present;
  for (RunAnalysis& own : result.runs) {
    for (const Timer& timer : own.run.timers) present.insert({timer.name, timer.stage});
    std::erase_if(own.stages, [&](const StageMean& one) { return !is_chosen(input, own.run, one.stage); });
    std::erase_if(own.findings, [&](const LogFinding& one) {
      return one.stage && one.kind != &kCrash && !is_chosen(input, own.run, *one.stage);
    });
  }
  check_role_filter(input, "log.parser.role", present);
}

LoggedRun logged_run(const RunAnalysis& own) {
  const Run& run = own.run;
  LoggedRun logged{run.name};
  for (std::size_t index = 0; index < run.steps.size(); ++index)
    logged.steps.push_back({run.steps[index], run.work[index],
                            run.measures.tokens.empty() ? kNotLogged : run.measures.tokens[index],
                            own.is_warm_up[index]});
  for (const StageMean& stage : own.stages) logged.stages[stage.stage] = stage.per_step;
  return logged;
}

}  // namespace

ViewOutcome analyse_logs(const ViewInput& input, Report& report) {
  const TimerTable table = load_timer_table(input.config);
  FoundRuns found = read_runs(input, table);
  add_diagnostics(report, std::move(found.diagnostics));
  if (found.runs.empty()) return no_runs(input, found.files);

  const auto result =
      std::make_shared<Result>(Result{input.files.title, std::ranges::any_of(found.runs, &Run::synthetic)});
  result->runs.resize(found.runs.size());
  parallel_for(found.runs.size(), input.cluster.jobs(), [&](std::size_t index) {
    result->runs[index] = analyse_run(std::move(found.runs[index]), table);
  });
  keep_chosen_stages(*result, input);
  compare(*result, input, table, report);
  for (RunAnalysis& own : result->runs) {
    std::ranges::stable_sort(own.findings, std::greater(), &Finding::worth);
    for (LogFinding& finding : own.findings) {
      if (result->runs.size() > 1) finding.message = own.run.name + ": " + finding.message;
      report.findings.push_back(finding);
    }
    std::ranges::copy(own.unjudged, std::back_inserter(report.unjudged));
    if (!input.captures.search().sources.empty()) report.link.logs.push_back(logged_run(own));
  }
  return view_result(input, result);
}

}  // namespace rlinsight::log_view
