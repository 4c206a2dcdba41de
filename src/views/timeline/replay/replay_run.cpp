#include "replay_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "answers.h"
#include "critical_path.h"
#include "plan.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "what_if.h"

namespace rlinsight::replay {
namespace {

// Each replay holds a number for every section, so a large run has few at once.
unsigned jobs_for(const RunGraph& run, unsigned jobs) {
  constexpr std::size_t kSectionsAtOnce = 32'000'000;
  return static_cast<unsigned>(std::clamp<std::size_t>(kSectionsAtOnce / run.sections, 1, jobs));
}

// A quicker engine may end all the trainer's waiting, and a slower one may set the pace.
Saving with_any_wait(Saving saving, const Scenario& scenario, const RunGraph& run, const Replay& replay) {
  const Nanos waiting = waiting_of_trainer(run, replay);
  double slowdown = 1;
  for (const Scaling& scaling : scenario.scalings) slowdown *= std::max(scaling.factor.value_or(1), 1.0);
  const double growth = std::min((slowdown - 1) * static_cast<double>(replay.step_time + waiting),
                                 static_cast<double>(kLatestTime) / 4);
  const auto is_quicker = [](const Scaling& scaling) { return scaling.factor < 1; };
  saving.least = std::min(saving.least, -static_cast<Nanos>(growth));
  if (std::ranges::any_of(scenario.scalings, is_quicker)) saving.most += waiting;
  return saving;
}

// One at a time, so that the first that matches nothing is the one that is named.
void try_scenarios(DiagnosisContext& context, const RunGraph& run, const Predictor& predictor,
                   const ReplayRequest& request) {
  Replay& result = context.diagnosis.replay;
  for (const Scenario& scenario : request.scenarios) {
    const auto index = static_cast<std::uint32_t>(result.what_if.size());
    const Saving saving =
        predictor.saving_of(change_of_scenario(context, run, *request.stages, scenario, index));
    result.what_if.push_back(
        {scenario.text, run.hides_hand_overs() ? with_any_wait(saving, scenario, run, result) : saving});
  }
}

}  // namespace

void replay_run(DiagnosisContext& context, const RunGraph& run, const ReplayRequest& request) {
  Replay& result = context.diagnosis.replay;
  if (run.steps.empty()) {
    if (request.scenarios.empty()) return;
    throw Error(
        fmt::format(
            "{} needs the steps of one run, and the input has none. Leave the key out to see what it has.",
            kWhatIfKey),
        ExitCode::Usage);
  }
  result.paths = critical_paths(context, run);
  for (const StepPath& path : result.paths) add_to(result.totals, path.totals);
  std::vector<Interval> times(run.steps.size());
  std::ranges::transform(run.steps, times.begin(), &RunStep::time);
  result.step_time = IntervalSet(std::move(times)).length();
  result.pace = run.pace;

  const unsigned jobs = jobs_for(run, request.jobs);
  // As a task, so that its replays can borrow just so many threads.
  parallel_for(1, jobs, [&](std::size_t /*task*/) {
    const Predictor predictor(run, result);
    try_scenarios(context, run, predictor, request);
    make_plan(context, run, predictor, jobs);
  });
  answer_about_replay(context, run);
}

}  // namespace rlinsight::replay
