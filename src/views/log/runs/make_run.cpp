#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "../analysis/statistics.h"
#include "../problems.h"
#include "launch.h"
#include "nesting.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

// Empty if a factor was not logged.
Column product_of(const std::vector<Series>& series, std::string_view keys) {
  Column product;
  for (const std::string_view key : split(keys, '*')) {
    const auto found = std::ranges::find(series, key, [](const Series& one) { return lowercase(one.key); });
    if (found == series.end()) return {};
    product.resize(found->values.size(), 1);
    for (std::size_t index = 0; index < product.size(); ++index) product[index] *= found->values[index];
  }
  return product;
}

void derive_tokens(Measures& measures, std::size_t steps) {
  const auto at = [](const Column& column, std::size_t index) {
    return column.empty() ? kNotLogged : column[index];
  };
  if (measures.response_length.empty() && !measures.sequence_length.empty() &&
      !measures.prompt_length.empty()) {
    for (std::size_t index = 0; index < steps; ++index)
      measures.response_length.push_back(measures.sequence_length[index] - measures.prompt_length[index]);
  }
  if (!measures.response_tokens.empty() || measures.tokens.empty() || measures.response_length.empty())
    return;
  for (std::size_t index = 0; index < steps; ++index) {
    const double response = measures.response_length[index];
    const double sequence = measures.prompt_length.empty() ? at(measures.sequence_length, index)
                                                           : response + measures.prompt_length[index];
    // DAPO generates several batches for a step, and counts the tokens of the one that it keeps.
    const double batches = std::fmax(at(measures.generation_batches, index), 1);
    measures.response_tokens.push_back(sequence > 0 ? measures.tokens[index] * response / sequence * batches
                                                    : kNotLogged);
  }
  if (std::isnan(median(measures.response_tokens))) measures.response_tokens = {};
}

void read_measures(std::vector<Series>& series, const Framework& framework, Run& run) {
  for (const MeasureRule& rule : framework.measures) {
    Column& column = measure_named(run.measures, rule.name);
    for (const std::string& key : rule.keys) {
      if (column.empty()) column = product_of(series, key);
      // A long log is not held twice.
      std::erase_if(series, [&](const Series& one) { return one.key == key && !framework.timer_in(key); });
    }
    // No measure is negative, and verl logs an MFU of 0 for a device that it does not know.
    for (double& value : column) value = value >= 0 && value < 1e18 ? value : kNotLogged;
    if (!(largest(column) > 0) && &column != &run.measures.trainer_idle &&
        &column != &run.measures.rollout_idle)
      column = {};
  }
  derive_tokens(run.measures, run.steps.size());
}

void read_timers(std::vector<Series> series, const Framework& framework, Run& run) {
  for (Series& one : series) {
    const auto name = framework.timer_in(one.key);
    if (!name) continue;
    // A fork may log one timer under two prefixes.
    if (const auto same = std::ranges::find(run.timers, *name, &Timer::name); same != run.timers.end()) {
      for (std::size_t index = 0; index < one.values.size(); ++index)
        same->seconds[index] = std::fmax(same->seconds[index], one.values[index]);
      continue;
    }
    const TimerRule unlisted;
    const TimerRule& rule = framework.rule_of(*name) != nullptr ? *framework.rule_of(*name) : unlisted;
    const bool waits_in_queue =
        rule.stage == kRolloutStage && rule.use == Use::Stage && !run.measures.trainer_idle.empty();
    run.timers.push_back({*name, rule.stage.empty() ? *name : rule.stage, rule.use, "", rule.tokens,
                          rule.is_wait || waits_in_queue, 0, std::move(one.values)});
  }
  // Where generation has a timer of its own that runs beside the step, the one in the step is the wait for
  // it.
  const auto is_rollout = [](Use use) {
    return [use](const Timer& one) { return one.stage == kRolloutStage && one.use == use; };
  };
  if (std::ranges::none_of(run.timers, is_rollout(Use::Beside))) return;
  for (Timer& timer : run.timers) timer.is_wait = timer.is_wait || is_rollout(Use::Stage)(timer);
}

// The table's order is that of a step, and does not depend on the file's.
void order_timers(Run& run, const Framework& framework, const StageTable& stages) {
  std::ranges::sort(run.timers, {}, [&](const Timer& timer) {
    const TimerRule* const rule = framework.rule_of(timer.name);
    return std::tuple(timer.use,
                      rule == nullptr ? std::ssize(framework.timers) : rule - framework.timers.data(),
                      std::string_view(timer.name));
  });
  std::vector<std::string> distinct;
  for (Timer& timer : run.timers) {
    if (stages.names_stage(timer.stage) && timer.stage != timer.name)
      timer.stage = stages.stage_of(timer.stage);
    if (is_in_bar(timer.use) && std::ranges::count(distinct, timer.stage) == 0)
      distinct.push_back(timer.stage);
  }
  const std::vector<std::uint32_t> slots = stages.color_slots(distinct);
  for (Timer& timer : run.timers) {
    if (is_in_bar(timer.use))
      timer.color =
          slots[static_cast<std::size_t>(std::ranges::find(distinct, timer.stage) - distinct.begin())];
  }
}

std::optional<double> time_between_steps(const Run& run, const Column& clock) {
  std::optional<double> between;
  std::size_t previous = 0;
  auto restart = run.restarts.begin();
  for (std::size_t index = 1; index < clock.size(); previous = index++) {
    const bool restarts = restart != run.restarts.end() && restart->index <= index;
    while (restart != run.restarts.end() && restart->index <= index) ++restart;
    double gap = clock[index] - clock[previous];
    if (restarts || std::isnan(gap) || run.steps[index] > run.steps[previous] + 1) continue;
    for (const Timer& timer : run.timers) gap -= is_in_bar(timer.use) ? or_zero(timer.seconds[index]) : 0;
    between = between.value_or(0) + gap;
  }
  // An asynchronous trainer logs a step up to a step late.
  const double doubt = 0.002 * sum(run.work) + (run.measures.trainer_idle.empty() ? 1 : largest(run.work));
  return between ? std::optional(*between > doubt ? *between : 0) : std::nullopt;
}

void name_failed_timer(Ending& ending, const Framework& framework, const Run& run) {
  const std::string function = std::exchange(ending.timer, "");
  for (const TimerRule& rule : framework.timers) {
    if (std::ranges::count(rule.functions, function) > 0 &&
        (ending.timer.empty() || std::ranges::count(run.timers, rule.name, &Timer::name) > 0))
      ending.timer = rule.name;
  }
}

// Steps that are logged at a steady interval are not missing.
void note_missing_steps(const Run& run, Diagnostics& diagnostics) {
  Column strides;
  for (std::size_t index = 1; index < run.steps.size(); ++index)
    strides.push_back(static_cast<double>(run.steps[index] - run.steps[index - 1]));
  const double usual = std::fmax(quantile(strides, 0.25), 1);
  const auto gaps = static_cast<std::uint64_t>(
      std::ranges::count_if(strides, [&](double stride) { return stride > usual; }));
  if (gaps > 0 || usual > 1) {
    const auto first =
        std::ranges::find_if(strides, [&](double stride) { return stride > (gaps > 0 ? usual : 1); }) -
        strides.begin();
    diagnostics.push_back(
        diagnose(problems::kStepsMissing, run.files.front(),
                 fmt::format("it has {} of the steps from {} to {}; the first gap is after step {}",
                             with_commas(run.steps.size()), run.steps.front(), run.steps.back(),
                             run.steps[static_cast<std::size_t>(first)]),
                 std::max<std::uint64_t>(gaps, 1)));
  }
  const auto untimed = std::ranges::find(run.timers, Use::Untimed, &Timer::use);
  if (untimed == run.timers.end()) return;
  const auto lacks = [](double value) { return std::isnan(value); };
  if (const auto count = static_cast<std::uint64_t>(std::ranges::count_if(untimed->seconds, lacks));
      count > 0) {
    const auto first =
        static_cast<std::size_t>(std::ranges::find_if(untimed->seconds, lacks) - untimed->seconds.begin());
    diagnostics.push_back(diagnose(problems::kTotalMissing, run.files.front(),
                                   fmt::format("the timer {} is missing in {}, first in step {}",
                                               untimed->parent, counted(count, "step"), run.steps[first]),
                                   count));
  }
}

}  // namespace

Run run_of(Launch launch, const TimerTable& table, const StageTable& stages, Diagnostics& diagnostics) {
  const Framework* const framework = framework_of(table, keys_of(launch.series));
  Run run{.name = launch.label,
          .framework = framework != nullptr ? framework->name : "",
          .files = std::move(launch.files),
          .synthetic = launch.synthetic,
          .has_start = launch.has_start,
          .has_console = launch.has_console,
          .steps = std::move(launch.steps),
          .curves = std::move(launch.curves),
          .restarts = std::move(launch.restarts),
          .early_validation = launch.early_validation,
          .ending = launch.ending,
          .planned_steps = launch.planned_steps};
  if (framework == nullptr) {
    name_failed_timer(run.ending, table.front(), run);
    return run;
  }
  std::erase_if(run.curves, [](const Curve& curve) { return curve.points.empty(); });
  std::ranges::sort(run.curves, {}, &Curve::name);
  read_measures(launch.series, *framework, run);
  read_timers(std::move(launch.series), *framework, run);
  if (const std::vector<std::string> beside = nest_timers(run, *framework); !beside.empty()) {
    diagnostics.push_back(diagnose(
        problems::kTimerBeside, run.files.front(),
        fmt::format("{} must overlap other timers", shortened(joined(beside, ", "), 200)), beside.size()));
  }
  order_timers(run, *framework, stages);
  run.between_steps = time_between_steps(run, launch.clock);
  name_failed_timer(run.ending, *framework, run);
  for (Restart& restart : run.restarts) name_failed_timer(restart.ending, *framework, run);
  if (run.ending.how == End::Stops && run.planned_steps && run.steps.back() >= *run.planned_steps)
    run.ending.how = End::Finished;
  note_missing_steps(run, diagnostics);
  return run;
}

}  // namespace rlinsight::log_view
