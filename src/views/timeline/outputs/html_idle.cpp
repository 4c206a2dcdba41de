// The block that ../web/idle_table.ts reads. Times are nanoseconds since the timeline's start.
#include "idle_outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

void write_stage_idle(JsonWriter& json, const StageIdle& idle) {
  json.begin_object().key("hostWait").integer(idle.host_wait).key("queued").integer(idle.queued);
  json.key("unknown").integer(idle.unknown).key("causes").begin_array();
  for (const HostCause& cause : idle.causes) {
    json.begin_object().key("words").text(printable(host_cause_words(cause)));
    json.key("time").integer(cause.time).key("gaps").integer(cause.gaps).end_object();
  }
  json.end_array().end_object();
}

void write_page_gap(JsonWriter& json, const Timeline& timeline, const ListedGap& listed) {
  const Span& span = timeline.spans[listed.span];
  const Interval time = listed.gap.time.shifted(-timeline.time.start);
  json.begin_object().key("stage").integer(listed.stage).key("worker").integer(span.worker);
  const Worker& worker = timeline.workers[span.worker];
  json.key("rank").integer(worker.rank).key("replica").integer(worker.replica);
  json.key("step").integer(span.step).key("start").integer(time.start).key("end").integer(time.end);
  json.key("hostWait").integer(listed.gap.host_wait).key("words").text(printable(idle_gap_words(listed.gap)));
  json.key("stack").begin_array();
  for (const std::string& frame : listed.gap.stack) json.text(printable(frame));
  json.end_array().end_object();
}

}  // namespace

void add_idle_block(Page& page, const Timeline& timeline, const IdleTime& idle) {
  JsonWriter json;
  json.begin_object().key("stages").begin_array();
  for (const StageIdle& stage : idle.stages) write_stage_idle(json, stage);
  json.end_array().key("gaps").begin_array();
  for (const ListedGap& listed : idle.longest_gaps) write_page_gap(json, timeline, listed);
  page.add_block("idle", json.end_array().end_object().take());
}

}  // namespace rlinsight
