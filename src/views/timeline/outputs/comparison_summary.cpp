#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../baseline/operator_changes.h"
#include "outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

void write_stage_delta(JsonWriter& json, const StageDelta& stage) {
  const auto pct = stage.delta_pct();
  json.key("baseline_ms")
      .millis(stage.baseline)
      .key("current_ms")
      .millis(stage.current)
      .key("delta_ms")
      .millis(stage.delta());
  json.key("delta_pct").number(pct ? std::optional(std::round(*pct * 1000) / 1000) : std::nullopt);
  json.key("comparable").boolean(stage.why_incomparable.empty());
}

std::string duration_or(std::optional<Nanos> time, const char* otherwise) {
  return time ? human_duration(*time) : otherwise;
}

std::string signed_duration(Nanos delta) { return (delta > 0 ? "+" : "") + human_duration(delta); }

std::vector<std::string> delta_row(const std::string& name, const StageDelta& stage) {
  const auto delta = stage.delta();
  const auto pct = stage.delta_pct();
  return {name,
          duration_or(stage.baseline, stage.why_incomparable.empty() ? "absent" : "not comparable"),
          duration_or(stage.current, "absent"),
          delta ? signed_duration(*delta) : "-",
          pct ? fmt::format("{:+.1f}%", *pct) : "-",
          stage.regressed ? "regressed" : ""};
}

void write_operator_delta(JsonWriter& json, const OperatorDelta& delta) {
  const auto calls = [](double count) { return std::round(count * 1e6) / 1e6; };
  json.begin_object().key("stage").text(delta.stage).key("name").text(delta.name);
  if (!delta.shape.empty()) json.key("shape").text(delta.shape);
  json.key("baseline_ms").millis(delta.baseline).key("current_ms").millis(delta.current);
  json.key("delta_ms").millis(delta.delta());
  json.key("baseline_calls")
      .number(calls(delta.baseline_calls))
      .key("current_calls")
      .number(calls(delta.current_calls));
  json.key("baseline_call_ms")
      .millis(delta.baseline_call())
      .key("current_call_ms")
      .millis(delta.current_call());
  json.key("more_calls_ms").millis(delta.by_calls).key("per_call_ms").millis(delta.per_call());
  json.key("larger_shapes_ms").millis(delta.by_shapes).key("slower_ms").millis(delta.by_speed());
  json.key("cause").text_unless_empty(change_name(delta.change())).end_object();
}

void write_operator_deltas(JsonWriter& json, const Comparison& comparison) {
  json.key("classes").begin_array();
  for (const ClassDelta& one : comparison.classes) {
    json.begin_object().key("stage").text(one.stage).key("name").text(op_class_name(one.op_class));
    json.key("baseline_ms").millis(one.baseline).key("current_ms").millis(one.current);
    json.key("delta_ms").millis(one.current - one.baseline).end_object();
  }
  json.end_array().key("operators").begin_array();
  for (const OperatorDelta& one : comparison.operators) write_operator_delta(json, one);
  json.end_array().key("shapes").begin_array();
  for (const OperatorDelta& one : comparison.shapes) write_operator_delta(json, one);
  json.end_array();
}

std::string from_to(const std::string& before, const std::string& now) {
  return before == now ? now : before + " -> " + now;
}

Section operator_delta_section(const Comparison& comparison) {
  constexpr std::size_t kOperatorsInText = 6;
  const auto count = [](double calls) { return fmt::format("{}", std::round(calls * 10) / 10); };
  Section section{.title = "Operators that changed most, per step and device",
                  .columns = {"Stage", "Operator", "Mostly", "Calls", "Per call", "Change"},
                  .text_columns = 3};
  for (const OperatorDelta& one : comparison.operators) {
    if (one.change() == Change::None || section.rows.size() == kOperatorsInText) continue;
    if (std::abs(one.telling_delta()) < std::max(kMicrosecond, comparison.step.current.value_or(0) / 1000))
      break;
    section.rows.push_back(
        {one.stage, shortened(one.name, 40), std::string(change_words(one)),
         from_to(count(one.baseline_calls), count(one.current_calls)),
         from_to(duration_or(one.baseline_call(), "none"), duration_or(one.current_call(), "none")),
         signed_duration(one.telling_delta())});
    if (one.is_in_window) section.title = "Operators that changed most, for this run's calls on one device";
  }
  return section;
}

Section class_delta_section(const Comparison& comparison) {
  Section section{.title = "Device time by class, per step and device",
                  .columns = {"Stage", "Class", "Baseline", "This run", "Change"},
                  .text_columns = 2,
                  .place = Section::Place::Appendix};
  for (const ClassDelta& one : comparison.classes) {
    section.rows.push_back({one.stage, std::string(op_class_name(one.op_class)), human_duration(one.baseline),
                            human_duration(one.current), signed_duration(one.telling_delta())});
    if (one.by_window != 0)
      section.text = "For a whole capture, the change leaves out that it holds more or less work.";
  }
  return section;
}

}  // namespace

std::vector<StageDelta> stages_by_change(const Comparison& comparison) {
  std::vector<StageDelta> stages = comparison.stages;
  std::ranges::stable_sort(stages, std::greater(), [](const StageDelta& one) {
    return std::pair(one.regressed, std::abs(one.delta().value_or(0)));
  });
  return stages;
}

void write_comparison_json(JsonWriter& json, const Comparison& comparison) {
  json.begin_object().key("name").text(comparison.name).key("step").begin_object();
  write_stage_delta(json, comparison.step);
  json.end_object().key("stages").begin_object();
  for (const StageDelta& stage : comparison.stages) {
    write_stage_delta(json.key(stage.stage).begin_object(), stage);
    json.key("regressed").boolean(stage.regressed).end_object();
  }
  write_operator_deltas(json.end_object(), comparison);
  json.key("kernels").begin_array();
  for (const KernelDelta& kernel : comparison.kernels) {
    json.begin_object().key("stage").text(kernel.stage).key("baseline_ms").millis(kernel.baseline);
    json.key("current_ms")
        .millis(kernel.current)
        .key("delta_ms")
        .millis(kernel.delta)
        .key("name")
        .text(kernel.name)
        .end_object();
  }
  json.end_array().end_object();
}

std::vector<Section> comparison_sections(const Comparison& comparison, const Diagnosis& diagnosis,
                                         const std::optional<Lead>& lead) {
  Section stages{.title = "Per step, against " + comparison.name,
                 .text = lead ? lead->change : "",
                 .columns = {"Stage", "Baseline", "This run", "Change", "Relative", ""},
                 .place = Section::Place::Change};
  stages.rows.push_back(delta_row(diagnosis.mean_step.value_or(MeanStep()).row(), comparison.step));
  for (const StageDelta& stage : stages_by_change(comparison))
    stages.rows.push_back(delta_row(stage.stage, stage));
  if (!comparison.operators.empty())
    return {stages, operator_delta_section(comparison), class_delta_section(comparison)};

  Section kernels{.title = "Kernels that changed most, per step and rank",
                  .columns = {"Stage", "Kernel", "Baseline", "This run", "Change"},
                  .text_columns = 2,
                  .place = Section::Place::Appendix};
  for (const KernelDelta& kernel : comparison.kernels) {
    kernels.rows.push_back({kernel.stage, short_kernel_name(kernel.name),
                            duration_or(kernel.baseline, "not listed"),
                            duration_or(kernel.current, "not listed"), signed_duration(kernel.delta)});
  }
  return {stages, kernels};
}

}  // namespace rlinsight
