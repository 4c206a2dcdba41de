// What the report of a log opens on: what changed, the step's time, and the proof of the first finding.
#include <fmt/format.h>

#include <algorithm>

#include "../analysis/proofs.h"
#include "../analysis/words.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "style.h"

namespace rlinsight::log_view {
namespace {

BarChart hours_chart(const RunAnalysis& own) {
  BarChart chart{.title = fmt::format("The largest parts of the run's {}", duration(own.whole))};
  for (const Share& share : own.shares) {
    if (!(share.seconds > 0.005 * own.whole)) continue;
    chart.bars.push_back(
        time_bar(share.timer ? timer_label(own.run.timers[*share.timer]) : share.name, share.seconds));
    chart.bars.back().text += fmt::format(" ({})", percent(share.seconds / own.whole));
  }
  keep_longest(chart);
  return chart;
}

// Only runs whose median is that of whole steps after warm-up.
BarChart runs_chart(const Result& result) {
  BarChart chart;
  for (const RunAnalysis& own : result.runs) {
    if (own.typical_step && !own.only_warms_up() && only_stage(own.run).empty())
      chart.bars.push_back(time_bar(own.run.name, *own.typical_step));
  }
  keep_longest(chart);
  chart.title = chart.bars.size() == result.runs.size()
                    ? "The median step of each run"
                    : fmt::format("The longest median steps among the {} runs", result.runs.size());
  return chart;
}

// The first finding's own bars. Where it has none, as a crash, the picture claims to prove nothing.
void add_picture(Lead& lead, const Result& result, const RunAnalysis& own) {
  const std::vector<RunFinding> findings = findings_of_runs(result);
  const bool has_several = result.runs.size() > 1;
  if (!findings.empty() && !findings.front().proof.bars.empty()) {
    lead.picture = findings.front().proof;
    lead.finding = 0;
  } else if (BarChart runs = runs_chart(result); runs.bars.size() > 1) {
    lead.picture = std::move(runs);
    return;
  } else {
    lead.picture = hours_chart(own);
  }
  if (has_several) lead.picture.title = own.run.name + ": " + lead.picture.title;
}

}  // namespace

const RunAnalysis* leading_run(const Result& result) {
  for (const RunFinding& finding : findings_of_runs(result)) {
    if (result.runs[finding.run_index].typical_step) return &result.runs[finding.run_index];
  }
  const auto first =
      std::ranges::find_if(result.runs, [](const RunAnalysis& own) { return own.typical_step.has_value(); });
  return first == result.runs.end() ? nullptr : &*first;
}

Lead step_time_of(const Result& result, const RunAnalysis& own) {
  const std::string of_run = result.runs.size() > 1 ? " of " + own.run.name : "";
  const std::string_view step = own.run.steps.size() == 1 ? "only step" : "median step";
  const std::string only = only_stage(own.run);
  std::vector<std::string> caveats;
  if (!only.empty()) caveats.emplace_back("with no other stage in the log");
  if (own.only_warms_up()) caveats.emplace_back("including warm-up");
  if (only.empty() && has_chores(own.run)) caveats.emplace_back("without validation and checkpoints");
  return {.subject = only.empty() ? fmt::format("The {}{}", step, of_run)
                                  : fmt::format("In the {}{}, {}", step, of_run, only),
          .time = nanos_of(*own.typical_step),
          .caveat = joined(caveats, ", ")};
}

std::optional<Lead> lead_of(const Result& result) {
  const RunAnalysis* const own = leading_run(result);
  if (own == nullptr) return std::nullopt;
  Lead lead = step_time_of(result, *own);
  lead.change = change_sentence(result);
  lead.changes = largest_changes(result);
  add_picture(lead, result, *own);
  return lead;
}

}  // namespace rlinsight::log_view
