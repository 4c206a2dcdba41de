#include "rlinsight/report/lead.h"

#include <fmt/format.h>

#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace {

void write_finding_index(JsonWriter& json, std::optional<std::size_t> finding) {
  json.key("finding").integer(finding ? std::optional(static_cast<std::int64_t>(*finding)) : std::nullopt);
}

void write_bar_chart(JsonWriter& json, const BarChart& chart) {
  json.begin_object().key("title").text(printable(chart.title));
  json.key("valueName").text(chart.value_name).key("restName").text(chart.rest_name);
  json.key("bars").begin_array();
  for (const BarChart::Bar& bar : chart.bars) {
    json.begin_object().key("label").text(printable(bar.label)).key("text").text(bar.text);
    json.key("value").number(bar.value).key("rest").number(bar.rest);
    json.key("isMarked").boolean(bar.is_marked).end_object();
  }
  json.end_array().end_object();
}

void write_fix(JsonWriter& json, const Fix& fix) {
  json.begin_object().key("words").text(printable(fix.words)).key("saving").text(saving_text(fix.saving));
  json.key("isLimit").boolean(fix.saving.is_limit).key("remaining").integer(fix.remaining);
  json.key("remainsAtMost").boolean(fix.remains_at_most);
  write_finding_index(json, fix.finding);
  json.end_object();
}

void write_stage_change(JsonWriter& json, const ChangeRow& stage) {
  json.begin_object().key("name").text(printable(stage.name)).key("regressed").boolean(stage.regressed);
  json.key("baseline").number(stage.baseline).key("current").number(stage.current).end_object();
}

}  // namespace

std::string time_sentence(const Lead& lead) {
  return fmt::format("{} takes {}{}{}.", lead.subject, human_duration(lead.time),
                     lead.caveat.empty() ? "" : ", ", lead.caveat);
}

std::string lead_json(const Lead& lead) {
  JsonWriter json;
  json.begin_object().key("change").text(printable(lead.change)).key("changes").begin_array();
  for (const ChangeRow& stage : lead.changes) write_stage_change(json, stage);
  json.end_array().key("subject").text(printable(lead.subject)).key("time").integer(lead.time);
  json.key("caveat").text(printable(lead.caveat)).key("plan").begin_array();
  for (const Fix& fix : lead.plan) write_fix(json, fix);
  write_bar_chart(json.end_array().key("picture"), lead.picture);
  write_finding_index(json, lead.finding);
  return json.end_object().take();
}

}  // namespace rlinsight
