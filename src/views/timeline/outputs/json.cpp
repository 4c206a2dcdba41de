#include <algorithm>

#include "idle_outputs.h"
#include "operator_outputs.h"
#include "outputs.h"
#include "replay_outputs.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

std::optional<std::string> stage_name_of(const Timeline& timeline, std::optional<std::uint32_t> stage) {
  return stage ? std::optional(timeline.stages[*stage].name) : std::nullopt;
}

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
  json.key("stage").text_or_null(stage_name_of(timeline, span.stage));
  json.key("replica").integer(worker.replica);
  json.key("rank").integer(worker.rank);
  json.key("step").integer(span.step);
  json.key("file").text(timeline.captures[span.capture].file);
  json.key("start_ms").millis(span.time.start - timeline.time.start);
  json.key("duration_ms").millis(span.time.length());
  write_device_figures(json, span.figures);
  json.key("idle_ms").millis(span.idle());
  json.key("host_comm_ms").millis(span.host_comm);
  json.end_object();
}

void write_device_rows(JsonWriter& json, const Capture& capture) {
  for (const DeviceRow& row : capture.devices) {
    json.begin_object();
    json.key("file").text(capture.file);
    json.key("replica").integer(capture.origin.replica);
    json.key("rank").integer(capture.origin.rank);
    json.key("device").integer(row.device);
    json.key("name").text_unless_empty(row.name);
    write_device_figures(json, row.figures);
    json.key("host_wait_ms").millis(row.host_wait);
    json.end_object();
  }
}

void write_stage_row(JsonWriter& json, const Timeline& timeline, const Diagnosis& diagnosis,
                     std::size_t index) {
  const Stage& stage = timeline.stages[index];
  const StageProfile& profile = diagnosis.stages[index];
  json.key(stage.name).begin_object();
  json.key("spans").integer(stage.spans);
  json.key("spans_from").text(spans_from(stage));
  json.key("wall_ms").millis(stage.wall);
  json.key("p50_ms").millis(stage.p50);
  json.key("p90_ms").millis(stage.p90);
  json.key("max_ms").millis(stage.max);
  json.key("steps").integer(profile.steps);
  json.key("per_step_ms").millis((stage.wall - profile.stagger) / static_cast<Nanos>(profile.steps));
  json.key("stagger_ms").millis(profile.stagger);
  const bool known = profile.split.whole() > 0;
  const auto part = [known](Nanos time) { return known ? std::optional(time) : std::nullopt; };
  json.key("bound").text_or_null(
      profile.bound != Bound::Unknown ? std::optional(std::string(bound_name(profile.bound))) : std::nullopt);
  json.key("compute_ms").millis(part(profile.split.compute));
  json.key("exposed_comm_ms").millis(part(profile.split.exposed_comm));
  json.key("exposed_copy_ms").millis(part(profile.split.exposed_copy));
  json.key("idle_ms").millis(part(profile.split.idle));
  write_idle_split(json, diagnosis.idle.stages[index], known);
  json.key("unknown_ms").millis(part(profile.split.unknown()));
  json.key("host_comm_ms").millis(profile.host_comm);
  json.key("kernels_omitted").integer(profile.kernels_omitted);
  write_stage_operators(json, timeline, diagnosis.operators[index]);
  json.end_object();
}

void write_step_row(JsonWriter& json, const Timeline& timeline, const Step& step) {
  json.begin_object();
  json.key("step").integer(step.number);
  json.key("start_ms").millis(step.time.start - timeline.time.start);
  json.key("wall_ms").millis(step.time.length());
  json.key("stages").begin_object();
  for (const StepStage& stage : step.stages) json.key(timeline.stages[stage.stage].name).millis(stage.wall);
  json.end_object().key("attributed").begin_object();
  for (const StepStage& stage : step.stages)
    json.key(timeline.stages[stage.stage].name).millis(stage.attributed);
  json.end_object();
  json.key("other_steps_ms").millis(step.other_steps);
  json.key("unattributed_ms").millis(step.unattributed);
  json.key("outside_work_ms").millis(step.outside_work);
  json.key("phases").begin_object();
  for (const Phase& phase : step.phases) json.key(phase.name).millis(phase.time);
  json.end_object();
  json.end_object();
}

void write_kernel_rows(JsonWriter& json, const Timeline& timeline, const Stage& stage,
                       const StageProfile& profile) {
  for (const KernelTotal& kernel : profile.kernels) {
    json.begin_object();
    json.key("stage").text(stage.name);
    json.key("kind").text(work_kind_name(kernel.kind));
    json.key("calls").integer(kernel.calls);
    json.key("total_ms").millis(kernel.total);
    json.key("per_step_ms").millis(profile.per_step(kernel));
    json.key("name").text(timeline.names[kernel.name]);
    json.end_object();
  }
}

void write_waiting(JsonWriter& json, const Timeline& timeline, const Diagnosis& diagnosis) {
  json.key("rollouts").begin_array();
  for (const RolloutSpread& rollout : diagnosis.rollouts) {
    json.begin_object().key("step").integer(rollout.step).key("replicas").integer(rollout.replicas);
    json.key("p50_ms")
        .millis(rollout.p50)
        .key("p90_ms")
        .millis(rollout.p90)
        .key("max_ms")
        .millis(rollout.max);
    json.key("waiting_device_ms").millis(rollout.waiting).end_object();
  }
  json.end_array().key("pools").begin_object();
  for (const PoolUse& use : diagnosis.pools) {
    json.key(pool_name(use.pool)).begin_object().key("workers").integer(use.workers);
    json.key("waiting_pct").number(use.waiting_pct).key("idle_pct").number(use.idle_pct).end_object();
  }
  json.end_object().key("gaps").begin_array();
  for (const StageGap& gap : diagnosis.gaps) {
    json.begin_object().key("after").text_or_null(stage_name_of(timeline, gap.after));
    json.key("before").text_or_null(stage_name_of(timeline, gap.before));
    json.key("count").integer(gap.count).key("total_ms").millis(gap.total).end_object();
  }
  json.end_array();
}

void write_answer_row(JsonWriter& json, const Answer& answer) {
  json.begin_object().key("topic").text(answer.topic).key("cost_ms").millis(answer.cost);
  json.key("question").text(answer.question).key("message").text(answer.message).end_object();
}

// Writes pieces of the list on spare threads. `in_list` has no text, and stands at the start of a list of
// the same depth, so its copies indent as `json` does.
template <typename Item, typename Write>
void write_long_list(JsonWriter& json, const JsonWriter& in_list, const std::vector<Item>& items,
                     const Write& write) {
  constexpr std::size_t kItemsOfAPiece = 256;
  constexpr std::size_t kPiecesAtOnce = 64;
  for (std::size_t first = 0; first < items.size(); first += kPiecesAtOnce * kItemsOfAPiece) {
    std::vector<std::string> pieces(std::min(kPiecesAtOnce, (items.size() - first - 1) / kItemsOfAPiece + 1));
    parallel_for_on_spare_threads(pieces.size(), [&](std::size_t number) {
      JsonWriter piece = in_list;
      const std::size_t start = first + number * kItemsOfAPiece;
      for (std::size_t index = start; index < std::min(start + kItemsOfAPiece, items.size()); ++index)
        write(piece, items[index]);
      pieces[number] = piece.take();
    });
    for (const std::string& piece : pieces) {
      if (!piece.empty()) json.json_text(trimmed(piece));
    }
  }
}

}  // namespace

void write_timeline_json(JsonWriter& json, const Timeline& timeline, const Diagnosis& diagnosis) {
  json.begin_object();
  json.key("origin_ns").text(std::to_string(timeline.time.start));
  json.key("wall_ms").millis(timeline.run_time().length());
  json.key("synthetic").boolean(timeline.synthetic);
  json.key("world_size").integer(timeline.world_size());
  json.key("answers").begin_array();
  for (const Answer& answer : diagnosis.answers) write_answer_row(json, answer);
  json.end_array().key("stages").begin_object();
  for (std::size_t i = 0; i < timeline.stages.size(); ++i) write_stage_row(json, timeline, diagnosis, i);
  json.end_object().key("steps").begin_array();
  for (const Step& step : timeline.steps) write_step_row(json, timeline, step);
  json.end_array();
  write_replay_json(json, timeline, diagnosis.replay);
  write_waiting(json, timeline, diagnosis);
  write_communication_json(json, timeline, diagnosis.communication);
  write_idle_lists(json, timeline, diagnosis.idle);
  write_operator_lists(json, timeline, diagnosis.operators);
  json.key("kernels").begin_array();
  for (std::size_t i = 0; i < timeline.stages.size(); ++i)
    write_kernel_rows(json, timeline, timeline.stages[i], diagnosis.stages[i]);
  json.end_array().key("spans").begin_array();
  JsonWriter in_list = json;
  in_list.take();
  write_long_list(json, in_list, timeline.spans,
                  [&](JsonWriter& piece, const Span& span) { write_span_row(piece, timeline, span); });
  json.end_array().key("devices").begin_array();
  write_long_list(json, in_list, timeline.captures, write_device_rows);
  json.end_array().end_object();
}

}  // namespace rlinsight
