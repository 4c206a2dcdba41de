// The data of log.html. web/data.ts reads it.
#include <fmt/format.h>

#include <algorithm>

#include "../analysis/statistics.h"
#include "html_columns.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"
#include "style.h"

namespace rlinsight::embedded {
std::string_view log_script();
std::string_view log_style();
}  // namespace rlinsight::embedded

namespace rlinsight::log_view {
namespace {

class PageJson {
 public:
  PageJson(const Result& result, const StepLink& link)
      : result_(result), link_(link), colors_(timer_colors(result)) {}

  std::string write(const std::vector<RunFinding>& findings, Packing packing) {
    json_.begin_object().key("headline").text(printable(headline_of(result_)));
    json_.key("droppedBits").integer(packing.dropped_bits);
    objects("evidence", findings);
    objects("runs", result_.runs);
    return json_.end_object().take();
  }

 private:
  template <typename Rows>
  void objects(std::string_view key, const Rows& rows) {
    json_.key(key).begin_array();
    for (const auto& row : rows) {
      json_.begin_object();
      members(row);
      json_.end_object();
    }
    json_.end_array();
  }

  template <typename Value>
  void object(std::string_view key, const std::optional<Value>& value) {
    if (!value) {
      json_.key(key).null();
      return;
    }
    json_.key(key).begin_object();
    members(*value);
    json_.end_object();
  }

  void text(std::string_view key, std::string_view value) { json_.key(key).text(printable(value)); }
  void index(std::string_view key, std::optional<std::size_t> value) { json_.key(key).integer(value); }

  void members(const RunFinding& finding) {
    index("run", finding.run_index);
    index("timer", finding.timer_index);
    text("metric", finding.metric);
    const std::vector<Mark>& marks = result_.runs[finding.run_index].marks;
    object("steps", finding.mark ? std::optional(marks[*finding.mark]) : std::nullopt);
  }

  void members(const Mark& mark) {
    index("first", mark.first);
    index("last", mark.last);
  }

  void members(const Flag& flag) {
    text("kind", flag.kind);
    index("first", flag.first);
    index("last", flag.last);
    text("label", flag.label);
    text("color", css_color(flag.color));
  }

  void members(const Share& share) {
    text("name", share.name);
    index("timer", share.timer);
    json_.key("seconds").number(share.seconds);
  }

  void members(const TokenFit& fit) {
    index("timer", fit.timer);
    json_.key("fixed").number(fit.fixed).key("perToken").number(fit.per_token);
    json_.key("explained").number(fit.explained);
  }

  void members(const StageMean& mean) {
    text("stage", mean.stage);
    json_.key("perStep").number(mean.per_step).key("perToken").number(mean.per_token);
  }

  void members(const Answer& answer) {
    text("topic", answer.topic);
    text("question", answer.question);
    text("message", answer.message);
  }

  void members(const StageChange& change) {
    text("stage", change.stage);
    object("baseline", change.baseline);
    object("current", change.current);
    json_.key("regressed").boolean(change.regressed);
  }

  void members(const Comparison& comparison) {
    text("name", comparison.name);
    json_.key("baselineTokens").number(comparison.baseline_tokens);
    object("step", std::optional(comparison.step));
    objects("stages", comparison.stages);
  }

  void members(const Timer& timer) {
    constexpr std::array kTokenKinds{"all", "response", "none"};
    text("name", timer.name);
    text("label", timer_label(timer));
    text("stage", timer.stage);
    text("use", use_name(timer.use));
    text("parent", timer.parent);
    text("tokens", kTokenKinds.at(static_cast<std::size_t>(timer.tokens)));
    json_.key("total").number(sum(timer.seconds));
    index("count", count_logged(timer.seconds));
  }

  void members(const Lead& step_time) {
    text("subject", step_time.subject);
    json_.key("time").integer(step_time.time);
    text("caveat", step_time.caveat);
  }

  void figures(const RunAnalysis& own) {
    text("name", own.run.name);
    text("end", end_label(own.run.ending.how));
    json_.key("failed").boolean(own.run.ending.is_error());
    json_.key("whole").number(own.whole).key("typicalStep").number(own.typical_step);
    object("stepTime", own.typical_step ? std::optional(step_time_of(result_, own)) : std::nullopt);
    json_.key("tokensPerStep").number(own.tokens_per_step).key("devices").integer(own.devices);
    json_.key("throughput").number(own.throughput).key("mfu").number(own.mfu);
  }

  void members(const RunAnalysis& own) {
    figures(own);
    objects("timers", own.run.timers);
    objects("flags", flags_of(own, link_));
    objects("shares", own.shares);
    objects("stages", own.stages);
    objects("fits", own.fits);
    objects("answers", own.answers);
    object("comparison", own.comparison);
    text("overrides", joined(own.overrides, " "));
    json_.key("colors").begin_array();
    for (const Color color : colors_[static_cast<std::size_t>(&own - result_.runs.data())])
      json_.text(css_color(color));
    json_.end_array().key("metrics").begin_array();
    for (const Curve& curve : own.run.curves) json_.text(printable(curve.name));
    json_.end_array();
  }

  const Result& result_;
  const StepLink& link_;
  std::vector<std::vector<Color>> colors_;
  JsonWriter json_;
};

}  // namespace

std::string log_html(const Result& result, const Report& report) {
  const std::vector<RunFinding> findings = findings_of_runs(result);
  Page page({embedded::log_script(), embedded::log_style()}, {"Log", result.title, result.synthetic}, report,
            std::vector<Finding>(findings.begin(), findings.end()));
  page.add_block("lead", lead_json(lead_of(result).value_or(Lead{})));
  const Packing packing = packing_of(result);
  page.add_block("log", PageJson(result, report.link).write(findings, packing));
  for (std::size_t index = 0; index < result.runs.size(); ++index) {
    const Run& run = result.runs[index].run;
    page.add_block(fmt::format("steps.{}", index), step_bytes(run, packing));
    page.add_block(fmt::format("curves.{}", index), curve_bytes(run, packing));
  }
  return page.html();
}

}  // namespace rlinsight::log_view
