#include "baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "../findings.h"
#include "../operators/known_devices.h"
#include "../problems.h"
#include "../step_summary.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/gates.h"
#include "setups.h"
#include "windows.h"

namespace rlinsight {
namespace {

using StageFigures = RunFigures::StageFigures;

constexpr std::size_t kKernelDeltas = 20;
constexpr std::size_t kShapeDeltas = 50;
// Without a limit, a stage that is this much slower is a finding. Steps of one RL run differ by a few
// percent.
constexpr double kNotablePct = 10;

// A kernel's time, and whether it is exact. A summary lists only the largest kernels, so for one that is not
// listed this is an upper bound: the smallest listed time.
std::pair<Nanos, bool> kernel_time(const StageFigures& stage, const std::string& name) {
  if (const auto found = stage.kernels.find(name); found != stage.kernels.end()) return {found->second, true};
  if (stage.lists_every_kernel) return {0, true};
  std::vector<Nanos> listed;
  listed.reserve(stage.kernels.size());
  for (const auto& [other, time] : stage.kernels) listed.push_back(time);
  // Collectives have a quota of their own and may be smaller than the kernels left out, so the bound is the
  // kListedKernels-th largest time.
  std::ranges::sort(listed, std::greater());
  return {listed[std::min(listed.size(), kListedKernels) - 1], false};
}

void add_kernel_deltas(const std::string& stage, const StageFigures& before, const StageFigures& now,
                       std::vector<KernelDelta>& deltas) {
  // A run without device activity says nothing about its kernels.
  if (before.kernels.empty() || now.kernels.empty()) return;
  std::set<std::string> names;
  for (const StageFigures* run : {&before, &now}) {
    for (const auto& [name, time] : run->kernels) names.insert(name);
  }
  for (const std::string& name : names) {
    const auto [was, was_exact] = kernel_time(before, name);
    const auto [is, is_exact] = kernel_time(now, name);
    if (is == was || (!was_exact && is < was) || (!is_exact && is > was)) continue;
    deltas.push_back({stage, name, was_exact ? std::optional(was) : std::nullopt,
                      is_exact ? std::optional(is) : std::nullopt, is - was});
  }
}

bool beyond_limits(const StageDelta& stage, RegressionLimits limits) {
  return stage.delta() > limits.min_delta &&
         stage.delta_pct().value_or(HUGE_VAL) > limits.max_pct.value_or(kNotablePct);
}

// Empty if the stage was compared, or need not be. Validation and checkpoints run only now and then.
std::string why_unchecked(const StageDelta& stage) {
  if (!stage.why_incomparable.empty())
    return fmt::format("{} cannot be compared: {}", stage.stage, stage.why_incomparable);
  if (stage.current || runs_between_steps(stage.stage)) return "";
  return fmt::format(
      "{} is in the baseline and not in this run, as after a crash. If that is meant, choose the other "
      "stages with timeline.parser.role, or make a new baseline",
      stage.stage);
}

std::vector<Unjudged> gaps_of(const Comparison& comparison) {
  std::vector<Unjudged> unjudged;
  const FindingKind* const kind = &finding_kinds::kRegression;
  for (const StageDelta& stage : comparison.stages) {
    if (stage.delta()) continue;
    const std::string why = why_unchecked(stage);
    unjudged.push_back(
        {kind, stage.stage, why.empty() ? "only one of the runs has " + stage.stage : why, why.empty()});
  }
  if (std::ranges::none_of(comparison.stages, [](const StageDelta& one) { return one.delta().has_value(); }))
    unjudged.push_back({kind, std::nullopt, "this run and the baseline have no stage in common"});
  return unjudged;
}

// By how much the stage would be shorter at the baseline's speed.
Nanos hidden_cost(const StageDelta& stage, const HiddenGrowth& growth) {
  return whole_nanos(static_cast<double>(stage.current.value_or(0)) * growth.pct / (100 + growth.pct));
}

void judge_stage(StageDelta& stage, RegressionLimits limits) {
  stage.regressed = beyond_limits(stage, limits);
  if (stage.regressed || !stage.window || !stage.window->growth) return;
  const HiddenGrowth& growth = *stage.window->growth;
  stage.regressed = stage.is_hidden =
      growth.pct > limits.max_pct.value_or(kNotablePct) && hidden_cost(stage, growth) > limits.min_delta;
}

std::string growth_text(const StageDelta& stage) {
  if (const auto hidden = stage.hidden())
    return fmt::format("{} {} ({:+.1f}%)", stage.stage, hidden->words, hidden->pct);
  return fmt::format("{} takes {} per step against the baseline's {} ({:+.1f}%)", stage.stage,
                     human_duration(stage.current.value_or(0)), human_duration(stage.baseline.value_or(0)),
                     stage.delta_pct().value_or(HUGE_VAL));
}

std::optional<Evidence> longest_run_of(const Timeline& timeline, const std::string& name) {
  std::optional<Evidence> longest;
  for (const Step& step : timeline.steps) {
    for (const StepStage& stage : step.stages) {
      const bool longer = !longest || stage.extent.length() > longest->time.length();
      if (longer && timeline.stages[stage.stage].name == name) longest = Evidence{stage.extent, stage.stage};
    }
  }
  return longest;
}

// The operator that explains a quarter of the growth or more; against a baseline without operators, the
// kernel.
std::string largest_growth_text(const Comparison& comparison, const std::string& stage, Nanos growth) {
  const auto explains = [&](const std::string& own, Nanos delta) {
    return own == stage && delta >= growth / 4;
  };
  for (const OperatorDelta& one : comparison.operators) {
    if (!explains(one.stage, one.telling_delta())) continue;
    const std::string amount = human_duration(one.telling_delta()) + (one.is_in_window ? "" : " per step");
    if (one.op_class == OpClass::Communication)
      return fmt::format("; collectives grew most, by {}, which includes waiting for other ranks", amount);
    return fmt::format("; {} grew most, by {}{}", shortened(one.name, 72), amount,
                       one.change() == Change::None ? "" : fmt::format(" ({})", change_words(one)));
  }
  const auto kernel = std::ranges::find_if(
      comparison.kernels, [&](const KernelDelta& one) { return explains(one.stage, one.delta); });
  if (kernel == comparison.kernels.end() || !comparison.operators.empty()) return "";
  return fmt::format("; {} grew most, by {} per step", short_kernel_name(kernel->name),
                     human_duration(kernel->delta));
}

TimelineFinding regression_finding(const Timeline& timeline, const StageDelta& stage, std::uint64_t steps,
                                   const Comparison& comparison, std::optional<double> max_pct) {
  const auto hidden = stage.hidden();
  const Nanos growth = hidden ? hidden_cost(stage, *hidden) : stage.delta().value_or(0);
  const Nanos cost = growth * static_cast<Nanos>(steps);
  return {{.kind = &finding_kinds::kRegression,
           .message = fmt::format("{}{}, which costs {}{}.", growth_text(stage),
                                  max_pct ? fmt::format(", where {}% is allowed", *max_pct) : "",
                                  human_duration(cost), largest_growth_text(comparison, stage.stage, growth)),
           .cost = cost,
           .stage = stage.stage},
          longest_run_of(timeline, stage.stage)};
}

// For a step that is slower although none of the compared stages is.
TimelineFinding step_finding(const Comparison& comparison, const Timeline& timeline) {
  std::vector<std::string> added;
  for (const StageDelta& stage : comparison.stages) {
    if (!stage.baseline && stage.current) added.push_back(stage.stage);
  }
  const StageDelta& step = comparison.step;
  return {{.kind = &finding_kinds::kRegression,
           .message = fmt::format(
               "A step takes {} against the baseline's {} ({:+.1f}%), though no stage of both runs is over "
               "{}% slower{}.",
               human_duration(step.current.value_or(0)), human_duration(step.baseline.value_or(0)),
               step.delta_pct().value_or(HUGE_VAL), kNotablePct,
               added.empty() ? "" : "; only this run has " + shortened(joined(added, ", "), 200)),
           .cost = step.delta().value_or(0) * std::ssize(timeline.steps)}};
}

GateResult regression_gate(const Comparison& comparison, RegressionLimits limits) {
  const double max_pct = limits.max_pct.value_or(0);
  GateResult gate{regression_rule(max_pct)};
  const bool shares_a_stage = std::ranges::any_of(
      comparison.stages, [](const StageDelta& one) { return one.delta() || !one.why_incomparable.empty(); });
  if (!shares_a_stage) return {gate.rule, {}, false, "This run and the baseline have no stage in common."};
  for (const StageDelta& stage : comparison.stages) {
    if (const std::string why = why_unchecked(stage); !why.empty()) return {gate.rule, {}, false, why + "."};
  }
  const auto badness = [&](const StageDelta& stage) {
    return std::tuple(stage.regressed, stage.delta() > limits.min_delta, stage.delta().has_value(),
                      stage.delta_pct());
  };
  const auto worst = std::ranges::max_element(comparison.stages, {}, badness);
  const auto hidden = worst->hidden();
  if (const auto pct = hidden ? hidden->pct : worst->delta_pct()) gate.value = std::round(*pct * 1000) / 1000;
  gate.passed = !worst->regressed;
  gate.message = gate.passed
                     ? fmt::format("No stage is slower by more than {}% and {}; at worst, {}.", max_pct,
                                   human_duration(limits.min_delta), growth_text(*worst))
                     : fmt::format("{}, but at most {}% more is allowed.", growth_text(*worst), max_pct);
  return gate;
}

void describe_spans(const Timeline& timeline, RunFigures& run) {
  using Number = std::optional<std::int64_t>;
  std::map<std::tuple<std::uint32_t, Number, Number, Number>, std::uint64_t> calls;
  std::map<std::uint32_t, std::pair<Nanos, Nanos>> lengths;  // as measured, and on the host
  for (const Span& span : timeline.spans) {
    if (!span.stage) continue;
    const Worker& worker = timeline.workers[span.worker];
    StageFigures& stage = run.stages[timeline.stages[*span.stage].name];
    stage.calls = std::max(stage.calls, ++calls[{*span.stage, worker.replica, worker.rank, span.step}]);
    lengths[*span.stage].first += span.own_time().length();
    lengths[*span.stage].second += span.on_host.length();
  }
  for (const auto& [index, length] : lengths) {
    const Stage& stage = timeline.stages[index];
    run.stages[stage.name].differs_from_host_time =
        stage.source == SpanSource::ProfilerStep ||
        std::abs(length.first - length.second) > length.second / 100;
  }
}

// A plain job's stage is only called after its folder, so it is the same whatever that is called.
RunFigures with_names_of(const RunFigures& current, RunFigures baseline) {
  const auto only_unnamed = [](const RunFigures& run) {
    const auto is_unnamed = [](const auto& stage) { return stage.second.is_unnamed; };
    return std::ranges::count_if(run.stages, is_unnamed) == 1
               ? std::ranges::find_if(run.stages, is_unnamed)->first
               : "";
  };
  const std::string now = only_unnamed(current);
  const std::string before = only_unnamed(baseline);
  if (now.empty() || before.empty() || baseline.stages.contains(now) || current.stages.contains(before))
    return baseline;
  baseline.stages[now] = baseline.stages.at(before);
  baseline.stages.erase(before);
  return baseline;
}

bool has_diagnostic(const Report& report, const Problem& problem) {
  return std::ranges::count(report.diagnostics, problem.code, &Diagnostic::code) > 0;
}

// Empty if the two figures measure the same.
std::string why_incomparable(const StageFigures& before, const StageFigures& now, bool has_several_runs) {
  if (before.spans_from.empty()) {
    const bool differs = now.differs_from_host_time || has_several_runs || before.calls > now.calls;
    return differs ? "the baseline is a summary of rlinsight 0.1, which measured it differently. Make the "
                     "baseline again from its profiles"
                   : "";
  }
  if (before.spans_from == now.spans_from) return "";
  if (before.spans_from == "mini_batches" || now.spans_from == "mini_batches")
    return "one run has only some of its mini-batches. Record both with the same schedule";
  if (before.is_unnamed && now.is_unnamed)
    return "only one run marks its steps. Call the profiler's step() in both";
  return "";
}

void add_work_deltas(const StageFigures& before, const StageFigures& now, StageDelta& stage,
                     Comparison& comparison) {
  WorkDeltas deltas = work_deltas(stage.stage, before.work, now.work);
  if (are_windows(stage.stage, before, now)) stage.window = discount_window(before, now, deltas);
  std::ranges::move(deltas.classes, std::back_inserter(comparison.classes));
  std::ranges::move(deltas.operators, std::back_inserter(comparison.operators));
  std::ranges::move(deltas.shapes, std::back_inserter(comparison.shapes));
}

Comparison differences(const RunFigures& baseline, const RunFigures& current, bool has_several_runs) {
  Comparison comparison{"", {"step", baseline.step, current.step}};
  for (const auto& [stage, now] : current.stages) {
    StageDelta& delta = comparison.stages.emplace_back(StageDelta{stage, std::nullopt, now.per_step});
    const auto before = baseline.stages.find(stage);
    if (before != baseline.stages.end())
      delta.why_incomparable = why_incomparable(before->second, now, has_several_runs);
    if (before != baseline.stages.end() && delta.why_incomparable.empty()) {
      delta.baseline = before->second.per_step;
      add_kernel_deltas(stage, before->second, now, comparison.kernels);
      add_work_deltas(before->second, now, delta, comparison);
    } else if (before != baseline.stages.end() || baseline.is_of_first_release()) {
      // Release 0.1 may have made its steps of other spans.
      comparison.step = {"step", std::nullopt, current.step, false, "its stages are not"};
    }
  }
  for (const auto& [stage, before] : baseline.stages) {
    if (current.stages.contains(stage)) continue;
    comparison.stages.push_back({stage, before.per_step});
    if (!runs_between_steps(stage))
      comparison.step = {"step", std::nullopt, current.step, false, "its stages are not"};
  }
  std::ranges::stable_sort(comparison.stages, std::greater(), &StageDelta::delta);
  std::ranges::stable_sort(comparison.kernels, std::greater(),
                           [](const KernelDelta& kernel) { return std::abs(kernel.delta); });
  for (std::vector<OperatorDelta>* deltas : {&comparison.operators, &comparison.shapes})
    std::ranges::stable_sort(*deltas, std::greater(),
                             [](const OperatorDelta& one) { return std::abs(one.telling_delta()); });
  comparison.shapes.resize(std::min(comparison.shapes.size(), kShapeDeltas));
  return comparison;
}

}  // namespace

RunFigures figures_of(const TimelineResult& result) {
  RunFigures run;
  const Timeline& timeline = result.timeline;
  const auto whole = std::span(timeline.steps)
                         .first(timeline.steps.size() - (stages_missing_at_end(timeline).empty() ? 0 : 1));
  for (const Step& step : whole) run.step = run.step.value_or(0) + step.time.length() / std::ssize(whole);
  for (std::size_t i = 0; i < timeline.stages.size(); ++i) {
    const StageProfile& profile = result.diagnosis.stages[i];
    StageFigures& stage = run.stages[timeline.stages[i].name];
    stage = {(timeline.stages[i].wall - profile.stagger) / static_cast<Nanos>(profile.steps),
             profile.steps,
             {},
             profile.kernels_omitted == 0,
             std::string(spans_from(timeline.stages[i])),
             timeline.stages[i].is_unnamed()};
    for (const KernelTotal& kernel : profile.kernels)
      stage.kernels[timeline.names[kernel.name]] += profile.per_step(kernel);
    stage.work = work_of(result.diagnosis.operators[i]);
  }
  run.devices = names_of_devices(timeline);
  run.world_size = timeline.world_size();
  describe_spans(timeline, run);
  return run;
}

void compare_with_baseline(TimelineResult& result, const RunFigures& earlier, std::string name,
                           RegressionLimits limits, Report& report) {
  const RunFigures current = figures_of(result);
  // Release 0.1 took the processes of a report for one worker, and cut no duration.
  const bool kernels_differ =
      has_diagnostic(report, problems::kDurationCut) ||
      std::ranges::any_of(result.timeline.spans, [](const Span& span) { return span.process.has_value(); });
  Comparison comparison =
      differences(with_names_of(current, earlier), current, has_diagnostic(report, problems::kSeveralRuns));
  comparison.name = std::move(name);
  if (kernels_differ && earlier.is_of_first_release()) comparison.kernels.clear();
  for (StageDelta& stage : comparison.stages) judge_stage(stage, limits);
  warn_of_differences(earlier, current, comparison, report.diagnostics);

  for (const StageDelta& stage : comparison.stages) {
    if (!stage.why_incomparable.empty()) {
      report.diagnostics.push_back(
          diagnose(problems::kNotComparable, "",
                   fmt::format("{} cannot be compared: {}", stage.stage, stage.why_incomparable)));
    } else if (!stage.delta()) {
      report.diagnostics.push_back(diagnose(
          problems::kStageNotCompared, "",
          fmt::format("only {} has the stage {}", stage.current ? "this run" : "the baseline", stage.stage)));
    }
    if (!stage.regressed) continue;
    result.diagnosis.findings.push_back(regression_finding(
        result.timeline, stage, current.stages.at(stage.stage).steps, comparison, limits.max_pct));
  }
  if (!limits.max_pct && beyond_limits(comparison.step, limits) &&
      std::ranges::none_of(comparison.stages, &StageDelta::regressed))
    result.diagnosis.findings.push_back(step_finding(comparison, result.timeline));
  std::ranges::stable_sort(result.diagnosis.findings, std::greater(), &Finding::worth);
  comparison.gaps = gaps_of(comparison);
  if (limits.max_pct) report.gates.push_back(regression_gate(comparison, limits));
  comparison.kernels.resize(std::min(comparison.kernels.size(), kKernelDeltas));
  result.comparison = std::move(comparison);
}

}  // namespace rlinsight
