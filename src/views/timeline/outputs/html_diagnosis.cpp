#include "html_diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "../baseline/operator_changes.h"
#include "../operators/words.h"
#include "culprits.h"
#include "rlinsight/base/text.h"
#include "rlinsight/draw/palette.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace {

constexpr std::size_t kOperatorDeltasOnPage = 200;

// Times are written as nanoseconds since the timeline's start; stages and workers as their indices.
class DiagnosisWriter {
 public:
  explicit DiagnosisWriter(const Timeline& timeline) : timeline_(timeline) {}

  std::string json_of(const TimelineResult& result) {
    const Diagnosis& diagnosis = result.diagnosis;
    json_.begin_object();
    objects("findings", stories_of(diagnosis.findings));
    objects("culprits", timeline_culprits(diagnosis));
    objects("answers", diagnosis.answers);
    objects("steps", timeline_.steps);
    objects("profiles", diagnosis.stages);
    objects("rollouts", diagnosis.rollouts);
    objects("pools", diagnosis.pools);
    objects("gaps", diagnosis.gaps);
    object("comparison", result.comparison);
    return json_.end_object().take();
  }

 private:
  template <typename Value>
  void object(std::string_view key, const Value& value) {
    json_.key(key).begin_object();
    members(value);
    json_.end_object();
  }

  template <typename Value>
  void object(std::string_view key, const std::optional<Value>& value) {
    if (value) {
      object(key, *value);
    } else {
      json_.key(key).null();
    }
  }

  template <typename Rows, typename... Context>
  void objects(std::string_view key, const Rows& rows, const Context&... context) {
    json_.key(key).begin_array();
    for (const auto& row : rows) {
      json_.begin_object();
      members(row, context...);
      json_.end_object();
    }
    json_.end_array();
  }

  void count(std::string_view key, std::uint64_t value) {
    json_.key(key).integer(static_cast<std::int64_t>(value));
  }

  void members(Interval time) {
    json_.key("start").integer(time.start - timeline_.time.start);
    json_.key("end").integer(time.end - timeline_.time.start);
  }

  void members(const Evidence& evidence) {
    object("time", evidence.time);
    json_.key("stage").integer(evidence.stage).key("worker").integer(evidence.worker);
  }

  void members(const TimelineFinding& finding) {
    if (!finding.evidence) {
      json_.key("evidence").null();
      return;
    }
    json_.key("evidence").begin_object();
    members(*finding.evidence);
    json_.key("culprits").begin_array();
    for (const std::uint32_t worker : finding.culprits) json_.integer(worker);
    json_.end_array().end_object();
  }

  void members(const Culprit& culprit) {
    json_.key("worker").integer(culprit.worker).key("stage").integer(culprit.stage);
    json_.key("tag").text(culprit.tag);
  }

  void members(const Answer& answer) {
    json_.key("topic").text(answer.topic);
    json_.key("question").text(answer.question).key("message").text(printable(answer.message));
    json_.key("isCaution").boolean(answer.is_caution);
    object("evidence", answer.evidence);
  }

  void members(const Step& step) {
    objects("stages", step.stages);
    objects("phases", step.phases);
    json_.key("unattributed").integer(step.unattributed).key("otherSteps").integer(step.other_steps);
    json_.key("outsideWork").integer(step.outside_work).key("inSpans").integer(step.in_spans);
    json_.key("ownTime").integer(step.own_time);
  }

  void members(const Phase& phase) {
    const auto slot = phase_colors_.try_emplace(phase.name, phase_colors_.size()).first->second;
    json_.key("name").text(printable(phase.name)).key("color").text(css_color(stage_color(slot)));
    json_.key("time").integer(phase.time);
    object("extent", phase.extent);
  }

  void members(const StepStage& stage) {
    json_.key("stage").integer(stage.stage).key("wall").integer(stage.wall);
    json_.key("attributed").integer(stage.attributed);
    object("extent", stage.extent);
  }

  void members(const TimeSplit& split) {
    json_.key("duration").integer(split.whole()).key("compute").integer(split.compute);
    json_.key("comm").integer(split.exposed_comm).key("copy").integer(split.exposed_copy);
    json_.key("idle").integer(split.idle).key("unknown").integer(split.unknown());
  }

  void members(const StageProfile& profile) {
    json_.key("bound").text(bound_name(profile.bound));
    object("split", profile.split);
    objects("kernels", profile.kernels, profile);
    count("kernelsOmitted", profile.kernels_omitted);
  }

  void members(const KernelTotal& kernel, const StageProfile& profile) {
    json_.key("name").integer(kernel.name);
    json_.key("shortName").text(printable(short_kernel_name(timeline_.names[kernel.name])));
    json_.key("isCollective").boolean(kernel.kind == WorkKind::Comm);
    count("calls", kernel.calls);
    json_.key("total").integer(kernel.total).key("perStep").integer(profile.per_step(kernel));
  }

  void members(const RolloutSpread& spread) {
    json_.key("step").integer(spread.step);
    count("replicas", spread.replicas);
    json_.key("p50").integer(spread.p50).key("p90").integer(spread.p90).key("max").integer(spread.max);
    json_.key("waiting").integer(spread.waiting);
  }

  void members(const PoolUse& use) {
    json_.key("pool").text(pool_name(use.pool));
    count("workers", use.workers);
    json_.key("waitingPct").number(use.waiting_pct).key("idlePct").number(use.idle_pct);
  }

  void members(const StageGap& gap) {
    json_.key("after").integer(gap.after).key("before").integer(gap.before).key("total").integer(gap.total);
    count("count", gap.count);
    object("longest", gap.longest);
  }

  void members(const Comparison& comparison) {
    json_.key("name").text(printable(comparison.name));
    object("step", comparison.step);
    objects("stages", comparison.stages);
    objects("kernels", comparison.kernels);
    const std::vector<OperatorDelta>& all = comparison.operators;
    const std::size_t listed = std::min(all.size(), kOperatorDeltasOnPage);
    objects("operators", std::span(all).first(listed));
    count("operatorsOmitted", all.size() - listed);
    objects("shapes", comparison.shapes);
    objects("classes", comparison.classes);
  }

  void members(const StageDelta& stage) {
    json_.key("stage").text(printable(stage.stage)).key("regressed").boolean(stage.regressed);
    json_.key("baseline").integer(stage.baseline).key("current").integer(stage.current);
    json_.key("delta").integer(stage.delta()).key("isComparable").boolean(stage.why_incomparable.empty());
    const auto hidden = stage.hidden();
    json_.key("hidden").text(hidden ? fmt::format("{} ({:+.1f}%)", hidden->words, hidden->pct) : "");
  }

  void members(const ClassDelta& one) {
    json_.key("stage").text(printable(one.stage)).key("class").text(op_class_name(one.op_class));
    json_.key("words").text(op_class_words(one.op_class));
    json_.key("baseline").integer(one.baseline).key("current").integer(one.current);
    json_.key("delta").integer(one.current - one.baseline);
  }

  // The parts add up to `delta`. An operator that only one run has gets none.
  void members(const OperatorDelta& one) {
    const auto part = [&](std::optional<Nanos> time) { return one.is_in_both() ? time : std::nullopt; };
    json_.key("stage").text(printable(one.stage)).key("name").text(printable(one.name));
    json_.key("shape").text(printable(one.shape)).key("class").text(op_class_name(one.op_class));
    json_.key("words").text_unless_empty(change_words(one)).key("isInWindow").boolean(one.is_in_window);
    json_.key("baseline").integer(one.baseline).key("current").integer(one.current);
    json_.key("baselineCalls").number(one.baseline_calls).key("currentCalls").number(one.current_calls);
    json_.key("baselineCall").integer(one.baseline_call()).key("currentCall").integer(one.current_call());
    json_.key("delta").integer(one.telling_delta());
    json_.key("byCalls").integer(part(one.telling_delta() - one.per_call()));
    json_.key("byShapes").integer(part(one.by_shapes)).key("bySpeed").integer(part(one.by_speed()));
    json_.key("byEither").integer(one.by_shapes ? std::nullopt : part(one.per_call()));
  }

  void members(const KernelDelta& kernel) {
    json_.key("stage").text(printable(kernel.stage)).key("name").text(printable(kernel.name));
    json_.key("shortName").text(printable(short_kernel_name(kernel.name)));
    json_.key("baseline").integer(kernel.baseline).key("current").integer(kernel.current);
    json_.key("delta").integer(kernel.delta);
  }

  const Timeline& timeline_;
  JsonWriter json_;
  std::map<std::string, std::uint32_t> phase_colors_;
};

void add_split_columns(Page& page, const std::string& table, const std::vector<WorkerStage>& cells,
                       TimeSplit WorkerStage::* split) {
  page.add_column(table + ".duration", cells,
                  [&](const WorkerStage& cell) { return (cell.*split).duration; });
  page.add_column(table + ".work", cells, [&](const WorkerStage& cell) { return (cell.*split).work(); });
  page.add_column(table + ".wait", cells,
                  [&](const WorkerStage& cell) { return (cell.*split).exposed_comm; });
  page.add_column(table + ".idle", cells, [&](const WorkerStage& cell) { return (cell.*split).idle; });
}

void add_cell_columns(Page& page, const std::vector<WorkerStage>& cells) {
  page.add_column("cell.worker", cells, [](const WorkerStage& cell) { return cell.worker; });
  page.add_column("cell.stage", cells, [](const WorkerStage& cell) { return cell.stage; });
  page.add_column("cell.steps", cells, [](const WorkerStage& cell) { return cell.steps; });
  page.add_column("cell.measured", cells, [](const WorkerStage& cell) { return cell.has_device_data; });
  add_split_columns(page, "cell.own", cells, &WorkerStage::own);
  add_split_columns(page, "cell.peers", cells, &WorkerStage::peers);
}

}  // namespace

void add_diagnosis_blocks(Page& page, const TimelineResult& result) {
  page.add_block("diagnosis", DiagnosisWriter(result.timeline).json_of(result));
  add_cell_columns(page, result.diagnosis.cells);
}

}  // namespace rlinsight
