#include <algorithm>
#include <span>

#include "../diagnosis/stage_runs.h"
#include "idle_outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr std::size_t kCausesInMarkdown = 4;
constexpr std::size_t kGapsInMarkdown = 5;

void write_idle_cause(JsonWriter& json, const Stage& stage, const HostCause& cause) {
  json.begin_object().key("stage").text(stage.name);
  json.key("activity").text(host_activity_name(cause.activity));
  json.key("name").text_unless_empty(cause.name);
  json.key("time_ms").millis(cause.time).key("gaps").integer(cause.gaps).end_object();
}

void write_listed_gap(JsonWriter& json, const Timeline& timeline, const ListedGap& listed) {
  const Span& span = timeline.spans[listed.span];
  const Worker& worker = timeline.workers[span.worker];
  const IdleGap& gap = listed.gap;
  json.begin_object().key("rank").integer(worker.rank).key("replica").integer(worker.replica);
  json.key("stage").text(timeline.stages[listed.stage].name).key("step").integer(span.step);
  json.key("start_ms")
      .millis(gap.time.start - timeline.time.start)
      .key("duration_ms")
      .millis(gap.time.length());
  json.key("host_wait_ms").millis(gap.host_wait).key("queued_ms").millis(gap.queued);
  json.key("activity").text_unless_empty(gap.cause.time > 0 ? host_activity_name(gap.cause.activity) : "");
  json.key("name").text_unless_empty(gap.cause.name).key("stack").begin_array();
  for (const std::string& frame : gap.stack) json.text(frame);
  json.end_array().end_object();
}

}  // namespace

void write_idle_split(JsonWriter& json, const StageIdle& idle, bool is_known) {
  const auto part = [is_known](Nanos time) { return is_known ? std::optional(time) : std::nullopt; };
  json.key("host_wait_ms").millis(part(idle.host_wait));
  json.key("queued_ms").millis(part(idle.queued));
  json.key("idle_unknown_ms").millis(part(idle.unknown));
}

void write_idle_lists(JsonWriter& json, const Timeline& timeline, const IdleTime& idle) {
  json.key("idle_causes").begin_array();
  for (std::size_t stage = 0; stage < idle.stages.size(); ++stage) {
    for (const HostCause& cause : idle.stages[stage].causes)
      write_idle_cause(json, timeline.stages[stage], cause);
  }
  json.end_array().key("longest_gaps").begin_array();
  for (const ListedGap& listed : idle.longest_gaps) write_listed_gap(json, timeline, listed);
  json.end_array();
}

Section idle_cause_section(const Timeline& timeline, const IdleTime& idle) {
  Section section{.title = "Why devices were idle",
                  .columns = {"Stage", "Cause", "On the mean rank", "Of its idle time"},
                  .text_columns = 2,
                  .place = Section::Place::Appendix};
  for (std::size_t stage = 0; stage < idle.stages.size(); ++stage) {
    const StageIdle& own = idle.stages[stage];
    const auto add = [&](const std::string& cause, Nanos time) {
      if (time <= 0 || !at_least(time, 0.01, own.whole())) return;
      section.rows.push_back(
          {timeline.stages[stage].name, cause, human_duration(time), percent_text(time, own.whole())});
    };
    Nanos rest = own.host_wait;
    for (const HostCause& cause :
         std::span(own.causes).first(std::min(own.causes.size(), kCausesInMarkdown))) {
      add("the host, " + host_cause_words(cause), cause.time);
      rest -= cause.time;
    }
    add("the host, on the rest", rest);
    add("queued work", own.queued);
    add("unknown", own.unknown);
  }
  return section;
}

Section longest_gap_section(const Timeline& timeline, const IdleTime& idle) {
  Section section{.title = "Longest gaps in the devices' work",
                  .columns = {"Worker", "Stage", "Cause", "Start", "Length"},
                  .text_columns = 3,
                  .place = Section::Place::Appendix};
  for (const ListedGap& listed : idle.longest_gaps) {
    if (section.rows.size() == kGapsInMarkdown) break;
    const Interval time = listed.gap.time;
    section.rows.push_back({timeline.workers[timeline.spans[listed.span].worker].label,
                            timeline.stages[listed.stage].name, idle_gap_words(listed.gap),
                            human_duration(time.start - timeline.time.start), human_duration(time.length())});
  }
  return section;
}

}  // namespace rlinsight
