#include "replay_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "critical_path.h"
#include "predictor.h"
#include "remedies.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "what_if.h"

namespace rlinsight {
namespace replay {
namespace {

// A remedy, and what it saves by itself.
struct Candidate {
  Remedy remedy;
  std::optional<Saving>* result = nullptr;  // in its finding; null for a standard question
  bool is_for_plan = true;
  Saving saving;
};

// The stories first, since a large run with many findings has time for only some.
std::vector<Candidate> candidates_of(DiagnosisContext& context, const RunGraph& run, std::size_t effort) {
  constexpr std::size_t kMostEffort = 300'000'000;
  constexpr std::size_t kFewestFindings = 8;
  constexpr std::size_t kMostFindings = 2000;
  std::vector<TimelineFinding>& findings = context.diagnosis.findings;
  std::map<std::uint32_t, std::vector<const TimelineFinding*>> stories;
  for (const TimelineFinding& finding : findings) {
    if (!finding.fault.story) continue;
    std::vector<const TimelineFinding*>& story = stories[*finding.fault.story];
    story.insert(finding.is_retold ? story.end() : story.begin(), &finding);
  }
  std::vector<Candidate> candidates;
  const auto add = [&](const std::vector<const TimelineFinding*>& some, std::optional<Saving>& result,
                       bool is_for_plan) {
    if (auto remedy = remedy_of(context, run, some))
      candidates.push_back({std::move(*remedy), &result, is_for_plan});
  };
  for (TimelineFinding& finding : findings) {
    if (finding.is_retold) continue;
    const bool tells_story = finding.fault.story && stories[*finding.fault.story].size() > 1;
    if (tells_story) add(stories[*finding.fault.story], finding.story_saving, true);
    add({&finding}, finding.saving, !tells_story);
  }
  for (TimelineFinding& finding : findings) {
    if (finding.is_retold) add({&finding}, finding.saving, false);
  }
  const std::size_t most =
      std::clamp(kMostEffort / (effort + 100 * run.parts.size()), kFewestFindings, kMostFindings);
  candidates.resize(std::min(candidates.size(), most));
  for (Remedy& remedy : standard_remedies(context, run)) candidates.push_back({std::move(remedy)});
  return candidates;
}

// Each replay holds a number for every node, so a large run has few at once.
unsigned jobs_for(const RunGraph& run, unsigned jobs) {
  constexpr std::size_t kNodesAtOnce = 64'000'000;
  return static_cast<unsigned>(std::clamp<std::size_t>(kNodesAtOnce / run.join_of.size(), 1, jobs));
}

// Particular fixes come before limits, which say what is left after them.
std::vector<PlanItem> plan_of(const RunGraph& run, const Predictor& predictor,
                              std::vector<Candidate> candidates, Nanos step_time) {
  constexpr std::size_t kLongestPlan = 5;
  constexpr std::size_t kMostTries = 12;
  const auto matters = [&](const Candidate& one, const Saving& saving) {
    return saving.middle() >= std::max(step_time / (one.result != nullptr ? 100 : 20), kSmallestCost);
  };
  std::erase_if(candidates, [](const Candidate& one) { return !one.is_for_plan; });
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) {
    return std::tuple(one.result == nullptr, -one.saving.middle());
  });
  std::vector<PlanItem> plan;
  Change change(run);
  Predictor::StepTimes times = predictor.unchanged();
  Nanos remaining = step_time;
  std::size_t tries = 0;
  for (const Candidate& one : candidates) {
    if (plan.size() == kLongestPlan) break;
    if ((plan.empty() && !matters(one, one.saving)) || (one.result != nullptr && ++tries > kMostTries))
      continue;
    Change next = change;
    next.singles_out = false;
    one.remedy.apply(next);
    const bool singles_out = std::exchange(next.singles_out, next.singles_out || change.singles_out);
    const Predictor::StepTimes next_times = predictor.after(next);
    const Saving saving = predictor.saving(times, next_times, singles_out);
    if (!matters(one, saving)) continue;
    remaining -= saving.expected.value_or(saving.least);
    plan.push_back({one.remedy.words, one.remedy.source, one.remedy.is_limit, saving, remaining});
    change = std::move(next);
    times = next_times;
  }
  return plan;
}

}  // namespace
}  // namespace replay

void replay_run(DiagnosisContext& context, const ReplayRequest& request) {
  using namespace replay;
  Replay& result = context.diagnosis.replay;
  const RunGraph run = unrelated_captures(context.timeline) ? RunGraph() : run_graph_of(context);
  if (run.steps.empty()) {
    if (request.scenarios.empty()) return;
    throw Error(
        fmt::format(
            "{} needs the steps of one run, and the input has none. Leave the key out to see what it has.",
            kWhatIfKey),
        ExitCode::Usage);
  }
  std::vector<Interval> times;
  for (const RunStep& step : run.steps) {
    add_to(result.totals, result.paths.emplace_back(critical_path(context, run, step)).totals);
    times.push_back(step.time);
  }
  result.step_time = IntervalSet(std::move(times)).length();

  result.pace = run.pace;

  const Predictor predictor(run, result.totals);
  for (const Scenario& scenario : request.scenarios) {
    const auto index = static_cast<std::uint32_t>(result.what_if.size());
    result.what_if.push_back({scenario.text, predictor.saving_of(change_of_scenario(
                                                 context, run, *request.stages, scenario, index))});
  }
  std::vector<Candidate> candidates = candidates_of(context, run, predictor.effort());
  parallel_for(candidates.size(), jobs_for(run, request.jobs), [&](std::size_t index) {
    Change change(run);
    candidates[index].remedy.apply(change);
    candidates[index].saving = predictor.saving_of(change);
  });
  for (const Candidate& one : candidates) {
    if (one.result != nullptr) *one.result = one.saving;
    if (one.result == nullptr) result.limits.push_back({one.remedy.source, one.remedy.words, one.saving});
  }
  result.plan = plan_of(run, predictor, std::move(candidates), result.step_time);
  answer_about_replay(context, run.is_asynchronous);
}

}  // namespace rlinsight
