#include "rlinsight/io/json_writer.h"
#include "rlinsight/visualizers/summary.h"
#include "summary_parts.h"

namespace rlinsight {
namespace {

void write_summary_diagnostics(JsonWriter& json, const Diagnostics& diagnostics) {
  json.key("diagnostics").begin_array();
  for (const Diagnostic& diagnostic : diagnostics) {
    json.begin_object();
    json.key("severity").text(severity_name(diagnostic.severity));
    json.key("code").text(diagnostic.code);
    json.key("file").text_or_null(diagnostic.file.empty() ? std::nullopt : std::optional(diagnostic.file));
    json.key("count").integer(diagnostic.count);
    json.key("message").text(diagnostic.message);
    json.end_object();
  }
  json.end_array();
}

}  // namespace

std::string summary_json(const Report& report) {
  // Deep enough that each row of a view's lists gets one line.
  JsonWriter json(3);
  json.begin_object();
  json.key("format").integer(kSummaryFormat);
  json.key("complete").boolean(!any_loss(report.diagnostics));
  write_summary_diagnostics(json, report.diagnostics);
  json.key("findings").begin_array().end_array();
  json.key("gates").begin_array().end_array();
  if (report.timeline) write_timeline_summary(json.key("timeline"), *report.timeline);
  json.end_object();
  return json.take() + '\n';
}

}  // namespace rlinsight
