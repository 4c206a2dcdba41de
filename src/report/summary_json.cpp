#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/summary.h"

namespace rlinsight {
namespace {

void write_summary_diagnostics(JsonWriter& json, const Diagnostics& diagnostics) {
  json.key("diagnostics").begin_array();
  for (const Diagnostic& diagnostic : diagnostics) {
    json.begin_object();
    json.key("severity").text(severity_name(diagnostic.severity));
    json.key("code").text(diagnostic.code);
    json.key("file").text_unless_empty(diagnostic.file);
    json.key("count").integer(diagnostic.count);
    json.key("message").text(diagnostic.message);
    json.end_object();
  }
  json.end_array();
}

void write_summary_findings(JsonWriter& json, const std::vector<Finding>& findings) {
  json.key("findings").begin_array();
  for (const Finding& finding : findings) {
    json.begin_object().key("kind").text(finding.kind->name).key("cost_ms").millis(finding.cost);
    write_saving(json, finding.saving);
    json.key("joint_saving_ms").millis(finding.story_saving ? finding.story_saving->expected : std::nullopt);
    json.key("stage").text_or_null(finding.stage).key("rank").integer(finding.rank);
    json.key("replica").integer(finding.replica).key("ranks").begin_array();
    for (const std::int64_t rank : finding.ranks) json.integer(rank);
    json.end_array().key("run").text_unless_empty(finding.run).key("step").integer(finding.step);
    json.key("timer").text_unless_empty(finding.timer);
    json.key("cause").text_unless_empty(finding.cause).key("message").text(finding.message);
    json.key("advice").text_unless_empty(finding.advice).end_object();
  }
  json.end_array();
}

void write_summary_gates(JsonWriter& json, const std::vector<GateResult>& gates) {
  json.key("gates").begin_array();
  for (const GateResult& gate : gates) {
    json.begin_object().key("rule").text(gate.rule).key("value");
    if (const auto* number = std::get_if<double>(&gate.value)) json.number(*number);
    if (const auto* flag = std::get_if<bool>(&gate.value)) json.boolean(*flag);
    if (const auto* text = std::get_if<std::string>(&gate.value)) json.text(*text);
    if (std::holds_alternative<std::monostate>(gate.value)) json.null();
    json.key("passed").boolean(gate.passed).key("message").text(gate.message).end_object();
  }
  json.end_array();
}

}  // namespace

void write_saving(JsonWriter& json, const std::optional<Saving>& saving) {
  json.key("saving_ms").millis(saving ? saving->expected : std::nullopt);
  json.key("least_saving_ms").millis(saving ? std::optional(saving->least) : std::nullopt);
  json.key("most_saving_ms").millis(saving ? std::optional(saving->most) : std::nullopt);
}

std::string summary_json(const Report& report, std::span<const ViewResult> views) {
  // Deep enough that each row of a view's lists gets one line.
  JsonWriter json(3);
  json.begin_object();
  json.key("format").integer(kSummaryFormat);
  json.key("complete").boolean(!any_loss(report.diagnostics));
  write_summary_diagnostics(json, report.diagnostics);
  write_summary_findings(json, report.findings);
  write_summary_gates(json, report.gates);
  for (const ViewResult& view : views) {
    for (const SummaryMember& member : view.json) member.write(json.key(member.key));
  }
  json.end_object();
  return json.take() + '\n';
}

}  // namespace rlinsight
