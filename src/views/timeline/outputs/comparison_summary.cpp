#include <fmt/format.h>

#include <cmath>

#include "outputs.h"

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

}  // namespace

void write_comparison_json(JsonWriter& json, const Comparison& comparison) {
  json.begin_object().key("name").text(comparison.name).key("step").begin_object();
  write_stage_delta(json, comparison.step);
  json.end_object().key("stages").begin_object();
  for (const StageDelta& stage : comparison.stages) {
    write_stage_delta(json.key(stage.stage).begin_object(), stage);
    json.key("regressed").boolean(stage.regressed).end_object();
  }
  json.end_object().key("kernels").begin_array();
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

std::vector<Section> comparison_sections(const Comparison& comparison) {
  Section stages{.title = "Per step, against " + comparison.name,
                 .columns = {"Stage", "Baseline", "This run", "Change", "Relative", ""}};
  stages.rows.push_back(delta_row("whole step", comparison.step));
  for (const StageDelta& stage : comparison.stages) stages.rows.push_back(delta_row(stage.stage, stage));

  Section kernels{.title = "Kernels that changed most, per step and rank",
                  .columns = {"Stage", "Kernel", "Baseline", "This run", "Change"},
                  .text_columns = 2,
                  .in_terminal = false,
                  .folded = true};
  for (const KernelDelta& kernel : comparison.kernels) {
    kernels.rows.push_back({kernel.stage, short_kernel_name(kernel.name),
                            duration_or(kernel.baseline, "not listed"),
                            duration_or(kernel.current, "not listed"), signed_duration(kernel.delta)});
  }
  return {stages, kernels};
}

}  // namespace rlinsight
