#include "baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/proofs.h"
#include "analysis/words.h"
#include "findings.h"
#include "problems.h"

namespace rlinsight::log_view {
namespace {

constexpr double kNotableGrowth = 0.1;
// The timers of chores such as adv vary by more than any limit, and cost nothing.
constexpr double kLeastShareOfStep = 0.01;

struct Limits {
  std::optional<double> max_pct;
  double min_delta = 0;
  bool per_token = false;
};

// How much slower a stage is, in the chosen measure.
struct Slowing {
  double share = 0;
  double per_step = 0;  // seconds
};

std::optional<Slowing> slowing_of(const StageChange& change, bool per_token) {
  if (!change.current) return std::nullopt;
  const StageMean& now = *change.current;
  const StageMean was = change.baseline.value_or(StageMean{});
  // A stage that does not depend on tokens has no time per token.
  if (per_token && now.per_token && was.per_token > 0 && *now.per_token > 0)
    return Slowing{*now.per_token / *was.per_token - 1, now.per_step * (1 - *was.per_token / *now.per_token)};
  if (!change.baseline) return std::nullopt;
  return Slowing{was.per_step > 0 ? now.per_step / was.per_step - 1 : (now.per_step > 0 ? HUGE_VAL : 0),
                 now.per_step - was.per_step};
}

// Without a limit of the user's, only what stands clear of the noise.
bool is_regression(const StageChange& change, const Limits& limits) {
  const auto slowing = slowing_of(change, limits.per_token);
  if (!slowing || slowing->per_step <= limits.min_delta) return false;
  if (limits.max_pct) return 100 * slowing->share > *limits.max_pct;
  return slowing->share > kNotableGrowth &&
         slowing->per_step > 3 * std::hypot(change.baseline->error, change.current->error);
}

std::string signed_percent(double share) {
  return std::isfinite(share) ? fmt::format("{:+.1f}%", 100 * share) : "from nothing";
}

std::string change_text(const StageChange& change) {
  const StageMean& was = *change.baseline;
  const StageMean& now = *change.current;
  std::string text = fmt::format("{} takes {} a step against {} ({})", change.stage, duration(now.per_step),
                                 duration(was.per_step), signed_percent(slowing_of(change, false)->share));
  if (now.per_token && was.per_token > 0)
    text += fmt::format(", and {} per token", signed_percent(slowing_of(change, true)->share));
  return text;
}

Comparison comparison_of(const RunAnalysis& own, const EarlierRun& earlier, const ViewInput& input) {
  Comparison comparison{earlier.name, {"step", earlier.step, own.step}, {}, earlier.tokens_per_step};
  for (const StageMean& stage : own.stages) comparison.stages.push_back({stage.stage, std::nullopt, stage});
  for (const StageMean& stage : earlier.stages) {
    auto same = std::ranges::find(comparison.stages, stage.stage, &StageChange::stage);
    if (same == comparison.stages.end()) same = comparison.stages.insert(same, {stage.stage});
    same->baseline = stage;
  }
  std::erase_if(comparison.stages, [&](const StageChange& one) {
    const bool is_small =
        one.baseline.value_or(StageMean{}).per_step < kLeastShareOfStep * earlier.step.per_step &&
        one.current.value_or(StageMean{}).per_step < kLeastShareOfStep * own.step->per_step;
    return (is_small && !input.stages.is_known(one.stage)) || !is_chosen(input, own.run, one.stage);
  });
  return comparison;
}

BarChart beside_the_baseline(const StageChange& change, bool wants_per_token) {
  const bool by_token = wants_per_token && change.current->per_token && per_token(change.baseline) > 0;
  const auto figure = by_token ? per_token : per_step;
  return {
      .title = fmt::format("The mean time of {} per {}", change.stage == "step" ? "all stages" : change.stage,
                           by_token ? "token" : "step"),
      .bars = {time_bar("baseline", figure(change.baseline).value_or(0)),
               time_bar("this run", figure(change.current).value_or(0), true)}};
}

void add_regression(RunAnalysis& own, const StageChange& change, const Limits& limits) {
  LogFinding finding{{.kind = &kRegression,
                      .message = fmt::format("Against the baseline, {}.", change_text(change)),
                      .cost = nanos_of(slowing_of(change, limits.per_token)->per_step *
                                       static_cast<double>(own.run.steps.size())),
                      .run = own.run.name}};
  const auto timer = std::ranges::find_if(
      own.run.timers, [&](const Timer& one) { return one.stage == change.stage && is_work(one.use); });
  if (timer != own.run.timers.end()) {
    finding.stage = change.stage;
    finding.timer = timer->name;
    finding.timer_index = timer - own.run.timers.begin();
  }
  if (!limits.per_token && change.current->per_token && change.baseline->per_token &&
      slowing_of(change, true)->share < slowing_of(change, false)->share / 4)
    finding.advice = fmt::format("More tokens explain {}it. baseline.per=token compares the time per token.",
                                 slowing_of(change, true)->share > kNotableGrowth / 2 ? "most of " : "");
  finding.proof = beside_the_baseline(change, limits.per_token);
  own.findings.push_back(std::move(finding));
}

// Returns why the run cannot be judged, if so.
std::optional<std::string> compare_run(RunAnalysis& own, const std::vector<EarlierRun>& earlier,
                                       const ViewInput& input, const Limits& limits, Report& report) {
  if (!own.step) return own.run.name + " has no step to compare";
  const auto same =
      earlier.size() == 1 ? earlier.begin() : std::ranges::find(earlier, own.run.name, &EarlierRun::name);
  if (same == earlier.end())
    return fmt::format("the baseline has {} runs, and none is called {}. Give only one", earlier.size(),
                       own.run.name);
  if (limits.per_token && (!own.step->per_token || !same->step.per_token))
    return fmt::format("{} logs no tokens, which baseline.per=token needs",
                       own.step->per_token ? "the baseline" : own.run.name);
  Comparison& comparison = own.comparison.emplace(comparison_of(own, *same, input));
  comparison.per_token = limits.per_token;
  comparison.has_whole_steps =
      only_stage(own.run).empty() && (same->stages.size() != 1 || same->stages.front().stage == "untimed");
  bool has_new_stage = false;
  for (StageChange& change : comparison.stages) {
    change.regressed = is_regression(change, limits);
    if (change.regressed) add_regression(own, change, limits);
    has_new_stage = has_new_stage || !change.baseline;
    if (change.baseline && change.current) continue;
    report.diagnostics.push_back(
        diagnose(problems::kLogNotCompared, "",
                 fmt::format("only {} has the stage {}", change.current ? own.run.name : "the baseline",
                             change.stage)));
  }
  if (!only_stage(own.run).empty()) comparison.step.current.reset();
  comparison.step.regressed = is_regression(comparison.step, limits);
  // What a new stage adds shows only in the whole step.
  comparison.step_counts = has_new_stage && !input.config.has("log.parser.role") &&
                           std::ranges::none_of(comparison.stages, &StageChange::regressed);
  if (comparison.step_counts && comparison.step.regressed) add_regression(own, comparison.step, limits);
  const bool shares_stage = std::ranges::any_of(
      comparison.stages, [](const StageChange& one) { return one.baseline && one.current; });
  return shares_stage ? std::nullopt
                      : std::optional(own.run.name + " and the baseline have no stage in common");
}

GateResult gate_of(const Result& result, const Limits& limits) {
  const StageChange* worst = nullptr;
  const auto badness = [&](const StageChange& one) {
    return std::pair(one.regressed, slowing_of(one, limits.per_token)->share);
  };
  for (const RunAnalysis& own : result.runs) {
    if (own.comparison->step_counts && own.comparison->step.regressed) worst = &own.comparison->step;
    for (const StageChange& change : own.comparison->stages) {
      if (change.baseline && change.current && (worst == nullptr || badness(change) > badness(*worst)))
        worst = &change;
    }
  }
  const std::string_view measure = limits.per_token ? " per token" : "";
  return {regression_rule(*limits.max_pct), std::round(1e5 * badness(*worst).second) / 1000,
          !worst->regressed,
          worst->regressed
              ? fmt::format("In the log, {}, but at most {}% more{} is allowed.", change_text(*worst),
                            *limits.max_pct, measure)
              : fmt::format("No stage of the log is slower{} by more than {}% and {}; at worst, {}.", measure,
                            *limits.max_pct, duration(limits.min_delta), change_text(*worst))};
}

}  // namespace

bool is_chosen(const ViewInput& input, const Run& run, const std::string& stage) {
  const std::vector<std::string> roles = input.config.list("log.parser.role");
  return roles.empty() || std::ranges::any_of(roles, [&](const std::string& role) {
           const auto timer = std::ranges::find(run.timers, role, &Timer::name);
           return input.stages.stage_of(role) == stage ||
                  (timer != run.timers.end() && timer->stage == stage);
         });
}

void compare_runs(Result& result, const std::vector<EarlierRun>& earlier, const ViewInput& input,
                  Report& report) {
  const Config& config = input.config;
  Limits limits{.min_delta = config.number("baseline.min_delta_ms") / 1000,
                .per_token = config.text("baseline.per") == "token"};
  if (config.has("baseline.max_regression_pct"))
    limits.max_pct = config.number("baseline.max_regression_pct");
  std::optional<std::string> doubt;
  for (RunAnalysis& own : result.runs) {
    const auto reason = compare_run(own, earlier, input, limits, report);
    if (!reason) continue;
    doubt = reason;
    own.unjudged.push_back({&kRegression, std::nullopt, *reason});
    report.diagnostics.push_back(diagnose(problems::kLogNotCompared, "", *reason));
  }
  if (!limits.max_pct) return;
  report.gates.push_back(doubt ? GateResult{regression_rule(*limits.max_pct),
                                            {},
                                            false,
                                            "The log cannot be compared: " + *doubt + "."}
                               : gate_of(result, limits));
}

}  // namespace rlinsight::log_view
