#include "record_flow.h"

#include <algorithm>

#include "reduce.h"
#include "rlinsight/base/text.h"
#include "slots.h"

namespace rlinsight::replay {
namespace {

// Where rollout runs on the training ranks, one that is done waits for the others within its range.
Nanos end_of_own_rollout(const Span& span, const Activity& activity) {
  const Nanos worked = activity.compute.extent_within(span.time).end;
  const bool waits = span.figures.compute > 0 && span.recorded.end - worked > span.time.length() / 20;
  return waits ? std::clamp(worked, span.on_host.start, span.on_host.end) : span.on_host.end;
}

std::vector<StretchRange> ranges_of(const Program& program, const StageTable& stages,
                                    const Activity& activity, std::span<const Span> spans) {
  const auto is_step = [](const Span& span) { return span.role == kStepRole; };
  const bool has_stages = !std::ranges::all_of(spans, is_step);
  std::vector<StretchRange> ranges;
  for (const Span& span : spans) {
    Interval time = span.on_host;
    if (span.source == SpanSource::Capture) {
      time = span.in_job;
      // On Ascend, a capture's span starts with its device's work.
      if (program.size > 0) time.start = std::min(time.start, program.task(0).issued);
    } else if (stages.stage_of(span.role) == kRolloutStage) {
      time.end = end_of_own_rollout(span, activity);
    }
    if (!ranges.empty() && program.size > 0 && time.start < ranges.back().time.end) {
      // Rounded times can make a step seem to begin before the previous one has ended.
      if (ranges.back().time.end - time.start > time.length() / 100) continue;
      time.start = ranges.back().time.end;
    }
    if (!has_stages || !is_step(span)) ranges.push_back({time, span.number});
  }
  return ranges;
}

// Tells which ops a scaling picks.
class OpPicker {
 public:
  OpPicker(const Trace& trace, Attribution& attribution, const Scaling& scaling)
      : trace_(trace), attribution_(attribution), target_(scaling.target), text_(lowercase(scaling.text)) {}

  bool picks(DeviceOpId op) {
    NameId name = trace_.ops[op].name;
    if (target_ == Scaling::Target::Operator) {
      const Purpose purpose = attribution_.of(op);
      if (!purpose.call) return false;
      name = purpose.name;
    }
    return verdicts_.get(name, [&] { return contains(lowercase(attribution_.name(name)), text_); });
  }

 private:
  const Trace& trace_;
  Attribution& attribution_;
  Scaling::Target target_;
  std::string text_;
  NameMemo<bool> verdicts_;
};

double work_in(const Flow& flow) {
  double work = 0;
  for (const Section& section : flow.sections) work += section.work;
  return work;
}

// Nothing if the scenario picks none of the program's ops.
std::optional<Edition> edition_of(const Reduction& reduction, const Flow& recorded, Attribution& attribution,
                                  const Scenario& scenario) {
  if (std::ranges::none_of(scenario.scalings, &Scaling::picks_ops)) return std::nullopt;
  const Program& program = reduction.program;
  Edition edition;
  std::vector<float> factors(program.trace.ops.size(), 1);
  for (const Scaling& scaling : scenario.scalings) {
    std::uint8_t& is_met = edition.is_met.emplace_back();
    if (!scaling.picks_ops()) continue;
    OpPicker picker(program.trace, attribution, scaling);
    for (std::uint32_t position = 0; position < program.size; ++position) {
      const auto op = program.op_of(program.task(position));
      if (!op || !picker.picks(*op)) continue;
      factors[index_of(*op)] *= static_cast<float>(scaling.factor.value_or(1));
      is_met = 1;
    }
  }
  if (std::ranges::count(edition.is_met, 1) == 0) return std::nullopt;
  Flow scaled = reduce(reduction, factors);
  edition.edges = std::move(scaled.edges);
  if (work_in(recorded) > 0) edition.work = static_cast<float>(work_in(scaled) / work_in(recorded));
  for (const FlowCall& call : scaled.calls) {
    const auto op = program.trace.collectives[CollectiveId{call.collective}].op;
    edition.transfers.push_back(op ? factors[index_of(*op)] : 1);
  }
  return edition;
}

}  // namespace

Flow FlowRecorder::record(const Program& program, const ProcessWork& work, Attribution& attribution,
                          std::span<const Span> spans, bool is_engines) const {
  const Nanos length = trace_.extent.interval().length();
  const auto& stop = work.recording_stop();
  // Ascend's Overlap Analysis can show a busy device without its kernels, and the host may then be waiting.
  const bool lacks_kernels = program.size == 0 && std::ranges::any_of(spans, &Span::has_device_data);
  const bool knows_host = !lacks_kernels && (!trace_.host_ops.empty() || spans.front().pool == Pool::Driver);
  Reduction reduction{.program = program,
                      .classes = attribution.classes(),
                      .recorded_until = !knows_host ? -kLatestTime
                                        : stop      ? stop->time
                                                    : kLatestTime,
                      .long_pause = std::max(length / 100, kMillisecond)};
  if (!is_engines) reduction.ranges = ranges_of(program, stages_, work.activity(), spans);
  Nanos in_ranges = 0;
  for (const StretchRange& range : reduction.ranges)
    in_ranges += std::min(range.time.length(), length - in_ranges);
  reduction.resolution = cuts_ == 0
                             ? kLatestTime
                             : std::max(std::max(in_ranges, work.activity().window.interval().length()) /
                                            static_cast<Nanos>(cuts_),
                                        kMicrosecond);

  Flow flow = reduce(reduction);
  flow.process = spans.front().process;
  flow.knows_host &= knows_host;
  for (std::uint32_t index = 0; index < scenarios_.size(); ++index) {
    auto edition = edition_of(reduction, flow, attribution, scenarios_[index]);
    if (!edition) continue;
    edition->scenario = index;
    flow.editions.push_back(std::move(*edition));
  }
  assign_slots(flow);
  for_each_table(flow, [](auto& table) { table.shrink_to_fit(); });
  return flow;
}

}  // namespace rlinsight::replay
