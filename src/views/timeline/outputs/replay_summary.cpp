#include <fmt/format.h>

#include <algorithm>

#include "../diagnosis/stage_runs.h"
#include "replay_outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/summary.h"

namespace rlinsight {
namespace {

void write_path_members(JsonWriter& json, const Timeline& timeline, const PathTotals& path) {
  json.key("length_ms").millis(path.length).key("inferred_ms").millis(path.inferred);
  json.key("unprofiled_ms").millis(path.unprofiled).key("classes").begin_object();
  for (std::size_t i = 0; i < kPathClasses; ++i) json.key(kPathClassNames[i]).millis(path.by_class.times[i]);
  json.end_object().key("stages").begin_array();
  for (const auto& [stage, time] : path.by_stage) {
    json.begin_object().key("stage").text_or_null(stage ? std::optional(timeline.stages[*stage].name)
                                                        : std::nullopt);
    json.key("time_ms").millis(time).end_object();
  }
  json.end_array().key("ranks").begin_array();
  for (const auto& [index, time] : path.by_worker) {
    const Worker worker = index ? timeline.workers[*index] : Worker();
    json.begin_object().key("worker").text_unless_empty(worker.label).key("rank").integer(worker.rank);
    json.key("replica").integer(worker.replica).key("time_ms").millis(time).end_object();
  }
  json.end_array();
}

void write_plan_members(JsonWriter& json, const Replay& replay) {
  json.key("plan").begin_array();
  for (const PlanItem& item : replay.plan) {
    json.begin_object().key("source").text(item.source).key("is_limit").boolean(item.saving.is_limit);
    write_saving(json, item.saving);
    json.key("remaining_ms").millis(item.remaining).key("fix").text(item.fix).end_object();
  }
  json.end_array().key("limits").begin_object();
  for (const Limit& limit : replay.limits) {
    write_saving(json.key(limit.name).begin_object(), limit.saving);
    json.end_object();
  }
  json.end_object().key("assumptions").begin_array();
  for (const std::string& sentence : replay.assumptions) json.text(sentence);
  json.end_array();
}

// A plain capture that marks no step is one whole.
std::string_view unit_of_replay(const Timeline& timeline) {
  return timeline.is_plain() && timeline.stages.front().source == SpanSource::Capture ? "capture" : "step";
}

std::vector<std::string> saving_row(const Replay& replay, std::string name, const Saving& saving) {
  const Nanos steps = std::ssize(replay.paths);
  const auto after = saving.expected ? std::optional(replay.step_time - *saving.expected) : std::nullopt;
  return {std::move(name), saving_text(saving), saving_text(saving.divided(steps)),
          after ? percent_text(*saving.expected, replay.step_time) : "-",
          after ? human_duration(*after / steps) : "-"};
}

Section saving_section(const Timeline& timeline, std::string title, std::string first_column) {
  const std::string_view unit = unit_of_replay(timeline);
  return {.title = std::move(title),
          .columns = {std::move(first_column), "Saves in all", fmt::format("Per {}", unit), "Share",
                      capitalised(fmt::format("{} after", unit))}};
}

Section path_section(const Timeline& timeline, const Replay& replay) {
  Section section{.title = "Critical path", .columns = {"Step", "Length"}, .place = Section::Place::Appendix};
  std::vector<std::size_t> classes;
  for (std::size_t i = 0; i < kPathClasses; ++i) {
    if (replay.totals.by_class.times[i] == 0) continue;
    classes.push_back(i);
    section.columns.push_back(capitalised(std::string(kPathClassWords[i])));
  }
  for (const StepPath& path : replay.paths) {
    auto& row = section.rows.emplace_back(
        std::vector{std::to_string(timeline.steps[path.step].number), human_duration(path.totals.length)});
    for (const std::size_t i : classes) {
      const Nanos time = path.totals.by_class.times[i];
      row.push_back(time > 0 ? human_duration(time) : "-");
    }
  }
  return section;
}

}  // namespace

void write_replay_json(JsonWriter& json, const Timeline& timeline, const Replay& replay) {
  json.key("what_if").begin_array();
  for (const ScenarioSaving& one : replay.what_if) {
    write_saving(json.begin_object().key("scenario").text(one.scenario), one.saving);
    json.end_object();
  }
  json.end_array();
  if (replay.paths.empty()) return;
  json.key("replay").begin_object().key("step_time_ms").millis(replay.step_time);
  json.key("pace").text_or_null(replay.pace ? std::optional(std::string(pool_name(replay.pace->side)))
                                            : std::nullopt);
  json.key("slack_per_step_ms").millis(replay.pace ? std::optional(replay.pace->slack) : std::nullopt);
  write_plan_members(json, replay);
  write_path_members(json.key("path").begin_object(), timeline, replay.totals);
  json.end_object().end_object().key("critical_paths").begin_array();
  for (const StepPath& path : replay.paths) {
    json.begin_object().key("step").integer(timeline.steps[path.step].number);
    json.key("clock_offset_ms").millis(path.clock_offset);
    write_path_members(json, timeline, path.totals);
    json.end_object();
  }
  json.end_array();
}

std::vector<Section> replay_sections(const Timeline& timeline, const Replay& replay) {
  Section what_if = saving_section(timeline, "What if", "Scenario");
  what_if.place = Section::Place::Lead;
  for (const ScenarioSaving& one : replay.what_if)
    what_if.rows.push_back(saving_row(replay, one.scenario, one.saving));
  Section limits = saving_section(timeline, "Limits", "Each alone");
  limits.place = Section::Place::Appendix;
  for (const Limit& limit : replay.limits)
    limits.rows.push_back(saving_row(replay, limit.question, limit.saving));
  return {what_if, limits, path_section(timeline, replay),
          Section{.title = "What the savings assume",
                  .bullets = replay.assumptions,
                  .place = Section::Place::Appendix}};
}

}  // namespace rlinsight
