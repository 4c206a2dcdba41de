#include "truth.h"

#include <fmt/format.h>

#include "faults.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight::demo {

std::vector<TrueSpan> worker_spans(const Profile& profile, const std::string& file) {
  std::vector<TrueSpan> spans;
  for (const StagePart& stage : profile.stages) {
    TrueSpan span{file, std::string(stage.name), profile.replica, profile.rank, profile.step, stage.time};
    for (const Stretch& stretch : stretches_of(*stage.program)) {
      if (stretch.computes) span.compute += stretch.time.length();
      if (stretch.communicates) span.comm += stretch.time.length();
      if (!stretch.computes) span.exposed_comm += stretch.time.length();
    }
    // Copies share one stream, and so never overlap.
    for (const sim::Action& action : stage.program->actions) {
      if (action.operation->is_copy()) span.copy += action.device.length();
    }
    spans.push_back(std::move(span));
  }
  return spans;
}

std::vector<TrueSpan> driver_spans(const std::vector<Timer>& timers, const std::string& file) {
  std::vector<TrueSpan> spans;
  spans.reserve(timers.size());
  for (const Timer& timer : timers)
    spans.push_back({.file = file, .name = std::string(timer.name), .step = timer.step, .time = timer.time});
  return spans;
}

std::string truth_json(const Plan& plan, const std::vector<TrueSpan>& spans) {
  Extent extent;
  for (const TrueSpan& span : spans) extent.add(span.time);
  const Nanos origin = extent.interval().start;

  JsonWriter json(2);
  json.begin_object().key("synthetic").boolean(true);
  json.key("slow_rank")
      .integer(slow_rank_of(plan.trainer.faults))
      .key("tail_replica")
      .integer(plan.tail_replica);
  json.key("fault_from").integer(plan.options.fault_from);
  json.key("faults").begin_array();
  for (const sim::Fault& fault : plan.trainer.faults) {
    json.begin_object().key("kind").text(fault_kind_name(fault.kind)).key("ranks").begin_array();
    for (const int rank : sim::ranks_with(fault, plan.trainer.layout)) json.integer(rank);
    json.end_array().end_object();
  }
  json.end_array();
  json.key("origin_ns").text(std::to_string(origin)).key("spans").begin_array();
  for (const TrueSpan& span : spans) {
    json.begin_object().key("file").text(span.file).key("name").text(span.name);
    json.key("replica").integer(span.replica).key("rank").integer(span.rank).key("step").integer(span.step);
    json.key("start_ns").integer(span.time.start - origin).key("duration_ns").integer(span.time.length());
    json.key("compute_ns").integer(span.compute).key("comm_ns").integer(span.comm);
    json.key("exposed_comm_ns").integer(span.exposed_comm).key("copy_ns").integer(span.copy).end_object();
  }
  return json.end_array().end_object().take() + '\n';
}

std::string readme_text(const Plan& plan) {
  const Options& options = plan.options;
  const sim::Layout& layout = plan.trainer.layout;
  const auto count = [](int number, std::string_view noun) {
    return counted(static_cast<std::uint64_t>(number), noun);
  };
  std::string text = fmt::format(
      "These profiles are synthetic. rlinsight-demo simulated them from seed {}; no device ran anything.\n\n"
      "The job: {} of {}, {}, {} with {}.\n"
      "Training is {} tensor x {} pipeline x {} data parallel, with {}.\n\nPlanted:\n",
      options.seed, count(options.replicas, "rollout replica"), count(options.replica_ranks, "rank"),
      count(options.ranks, "training rank"), count(options.steps, "step"),
      count(options.stages, "training stage"), layout.tensor, layout.pipeline, layout.data,
      options.ddp ? "DDP" : "FSDP");
  const std::string onset =
      options.fault_from > 1 ? fmt::format("From step {} on: ", options.fault_from) : "";
  for (const sim::Fault& fault : plan.trainer.faults)
    text += fmt::format("- {}{}\n", onset, fault_sentence(fault, layout));
  if (plan.tail_replica) {
    text += fmt::format("- Rollout replica {} generates about {}% longer than the others.\n",
                        *plan.tail_replica, kTailLength - 100);
  }
  return text +
         "- Short gaps between the stages, in which only the driver works.\n\n"
         "truth.json lists every span as it was simulated, in nanoseconds from origin_ns.\n";
}

}  // namespace rlinsight::demo
