#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/text.h"
#include "summary_parts.h"

namespace rlinsight {
namespace {

void write_device_figures(JsonWriter& json, const DeviceFigures& figures) {
  json.key("window_ms").millis(figures.window);
  json.key("busy_ms").millis(figures.busy);
  json.key("compute_ms").millis(figures.compute);
  json.key("comm_ms").millis(figures.comm);
  json.key("exposed_comm_ms").millis(figures.exposed_comm);
  json.key("copy_ms").millis(figures.copy);
}

void write_span_row(JsonWriter& json, const Timeline& timeline, const Span& span) {
  const Worker& worker = timeline.workers[span.worker];
  json.begin_object();
  json.key("role").text(span.role);
  json.key("stage").text_or_null(span.stage ? std::optional(timeline.stages[*span.stage].name)
                                            : std::nullopt);
  json.key("replica").integer(worker.replica);
  json.key("rank").integer(worker.rank);
  json.key("step").integer(span.step);
  json.key("file").text(timeline.captures[span.capture].file);
  json.key("start_ms").millis(span.time.start - timeline.time.start);
  json.key("duration_ms").millis(span.time.length());
  write_device_figures(json, span.figures);
  json.key("idle_ms").millis(span.idle());
  json.end_object();
}

void write_device_rows(JsonWriter& json, const Capture& capture) {
  for (const DeviceRow& row : capture.devices) {
    json.begin_object();
    json.key("file").text(capture.file);
    json.key("replica").integer(capture.origin.replica);
    json.key("rank").integer(capture.origin.rank);
    json.key("device").integer(row.device);
    write_device_figures(json, row.figures);
    json.end_object();
  }
}

void write_stage_row(JsonWriter& json, const Stage& stage) {
  json.key(stage.name).begin_object();
  json.key("spans").integer(stage.spans);
  json.key("wall_ms").millis(stage.wall);
  json.key("p50_ms").millis(stage.p50);
  json.key("p90_ms").millis(stage.p90);
  json.key("max_ms").millis(stage.max);
  json.end_object();
}

void write_step_row(JsonWriter& json, const Timeline& timeline, const Step& step) {
  json.begin_object();
  json.key("step").integer(step.number);
  json.key("start_ms").millis(step.time.start - timeline.time.start);
  json.key("wall_ms").millis(step.time.length());
  json.key("stages").begin_object();
  for (const StepStage& stage : step.stages) json.key(timeline.stages[stage.stage].name).millis(stage.wall);
  json.end_object();
  json.key("unattributed_ms").millis(step.unattributed);
  json.end_object();
}

Section stage_section(const Timeline& timeline) {
  Section section{.title = "Stages", .columns = {"stage", "spans", "wall", "p50", "p90", "max"}};
  for (const Stage& stage : timeline.stages) {
    section.rows.push_back({stage.name, std::to_string(stage.spans), human_duration(stage.wall),
                            human_duration(stage.p50), human_duration(stage.p90), human_duration(stage.max)});
  }
  return section;
}

Section step_section(const Timeline& timeline) {
  Section section{.title = "Steps",
                  .columns = {"step", "longest stage", "its time", "no stage", "wall"},
                  .text_columns = 2};
  for (const Step& step : timeline.steps) {
    const auto longest = std::ranges::max_element(step.stages, {}, &StepStage::wall);
    const bool any = longest != step.stages.end();
    section.rows.push_back({std::to_string(step.number), any ? timeline.stages[longest->stage].name : "-",
                            any ? human_duration(longest->wall) : "-", human_duration(step.unattributed),
                            human_duration(step.time.length())});
  }
  return section;
}

}  // namespace

void write_timeline_summary(JsonWriter& json, const Timeline& timeline) {
  json.begin_object();
  json.key("origin_ns").text(std::to_string(timeline.time.start));
  json.key("wall_ms").millis(timeline.time.length());
  json.key("synthetic").boolean(timeline.synthetic);
  json.key("stages").begin_object();
  for (const Stage& stage : timeline.stages) write_stage_row(json, stage);
  json.end_object().key("steps").begin_array();
  for (const Step& step : timeline.steps) write_step_row(json, timeline, step);
  json.end_array().key("spans").begin_array();
  for (const Span& span : timeline.spans) write_span_row(json, timeline, span);
  json.end_array().key("devices").begin_array();
  for (const Capture& capture : timeline.captures) write_device_rows(json, capture);
  json.end_array().end_object();
}

std::string timeline_headline(const Timeline& timeline) {
  return fmt::format("{}{}: {} in {}, from {} of {}", timeline.title,
                     timeline.synthetic ? " (synthetic)" : "", counted(timeline.steps.size(), "step"),
                     human_duration(timeline.time.length()), counted(timeline.captures.size(), "capture"),
                     counted(timeline.workers.size(), "worker"));
}

std::vector<Section> timeline_sections(const Timeline& timeline) {
  return {stage_section(timeline), step_section(timeline)};
}

}  // namespace rlinsight
