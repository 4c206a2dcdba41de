// What bounds each stage: compute, exposed communication, copies or an idle device.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct StageEvidence {
  std::unordered_map<std::uint32_t, KernelTotal> kernels;
  std::set<std::int64_t> steps;
  std::uint64_t stage_runs = 0;
  Nanos slowest_workers_time = 0;
  // Of the mean worker, summed over steps.
  Nanos duration = 0;  // also without device data
  Nanos host_comm = 0;
  Nanos unrecorded = 0;
  Nanos in_profiler = 0;
};

void add_stage_run(const StageRun& stage_run, StageProfile& profile, StageEvidence& evidence) {
  TimeSplit sum;
  Nanos duration = 0;
  Nanos host_comm = 0;
  Nanos unrecorded = 0;
  Nanos in_profiler = 0;
  std::uint64_t workers = 0;
  for (const WorkerRun& run : stage_run.worker_runs) {
    duration += run.split.duration;
    for (const Span* span : run.spans) host_comm += span->host_comm;
    if (!run.is_measured()) continue;
    ++workers;
    add_to(sum, run.split);
    for (const Span* span : run.spans) {
      unrecorded += span->unrecorded();
      in_profiler += span->in_profiler();
      for (const KernelTotal& kernel : span->kernels) evidence.kernels[kernel.name].add(kernel);
    }
  }
  evidence.steps.insert(stage_run.step);
  ++evidence.stage_runs;
  evidence.slowest_workers_time += stage_run.longest;
  evidence.duration += duration / std::ssize(stage_run.worker_runs);
  evidence.host_comm += host_comm / std::ssize(stage_run.worker_runs);
  const auto measured = static_cast<Nanos>(std::max<std::uint64_t>(workers, 1));
  evidence.unrecorded += unrecorded / measured;
  evidence.in_profiler += in_profiler / measured;
  profile.worker_steps += workers;
  add_to(profile.split, divided(sum, workers));
  profile.longest_run = std::ranges::max(profile.longest_run, stage_run.time(), {}, &Interval::length);
}

void list_kernels(const StageEvidence& evidence, StageProfile& profile) {
  for (const auto& [name, total] : evidence.kernels) profile.kernels.push_back(total);
  std::ranges::sort(profile.kernels, {},
                    [](const KernelTotal& kernel) { return std::pair(-kernel.total, kernel.name); });
  std::size_t collectives = 0;
  std::size_t others = 0;
  profile.kernels_omitted = std::erase_if(profile.kernels, [&](const KernelTotal& kernel) {
    return kernel.kind == WorkKind::Comm ? ++collectives > kListedCollectives : ++others > kListedKernels;
  });
}

std::pair<Nanos, Bound> largest_part(const TimeSplit& split) {
  return std::ranges::max(
      std::array{std::pair(split.compute, Bound::Compute), std::pair(split.exposed_comm, Bound::ExposedComm),
                 std::pair(split.exposed_copy, Bound::Copy), std::pair(split.idle, Bound::Idle)});
}

// How many steps ran the stage. Rollouts get their steps from clocks, so one step can get two and the next
// none. Each counts as a step, unless that gives more steps than the run has.
std::uint64_t steps_of_stage(const Timeline& timeline, const StageEvidence& evidence) {
  if (timeline.steps.empty()) return evidence.stage_runs;
  const auto room =
      static_cast<std::uint64_t>(timeline.steps.back().number - timeline.steps.front().number + 1);
  return evidence.stage_runs <= room ? evidence.stage_runs : evidence.steps.size();
}

// ", led by NAME", for the stage's largest kernel of a kind.
std::string led_by(const Timeline& timeline, const StageProfile& profile, WorkKind kind) {
  const auto top = std::ranges::find(profile.kernels, kind, &KernelTotal::kind);
  return top == profile.kernels.end() ? "" : ", led by " + short_kernel_name(timeline.names[top->name]);
}

std::string bound_text(const Timeline& timeline, const StageProfile& profile, bool with_kernel) {
  constexpr std::array<std::string_view, 5> kWords{"", "compute", "exposed communication", "copies",
                                                   "an idle device"};
  constexpr std::array kKinds{WorkKind::Annotation, WorkKind::Compute, WorkKind::Comm, WorkKind::Copy,
                              WorkKind::Annotation};
  const auto bound = static_cast<std::size_t>(profile.bound);
  const TimeSplit& split = profile.split;
  return fmt::format("by {} ({}{})", kWords.at(bound), percent_text(largest_part(split).first, split.whole()),
                     with_kernel ? led_by(timeline, profile, kKinds.at(bound)) : "");
}

// For the stage with most unknown time, by its largest cause.
std::optional<std::string> unknown_text(const Timeline& timeline, const std::vector<StageProfile>& profiles,
                                        const std::vector<StageEvidence>& evidence) {
  const auto most =
      std::ranges::max_element(profiles, {}, [](const StageProfile& one) { return one.split.unknown(); });
  if (most == profiles.end() || most->split.unknown() <= 0) return std::nullopt;
  const auto stage = static_cast<std::uint32_t>(most - profiles.begin());
  const StageEvidence& own = evidence[stage];
  using Cause = std::pair<Nanos, std::string_view>;
  const auto [time, cause] =
      std::ranges::max({Cause(own.in_profiler, "the profiler is starting or stopping"),
                        Cause(own.unrecorded, "the device has work that the profiler did not record"),
                        Cause(most->split.unknown() - own.in_profiler - own.unrecorded,
                              timeline.stages[stage].source == SpanSource::Capture
                                  ? "the engine has not begun its work, or has finished it"
                                  : "the device does work that was launched outside it")});
  if (!at_least(time, 0.05, most->split.whole())) return std::nullopt;
  return fmt::format("For {} of {}, {}.", percent_text(time, most->split.whole()),
                     stage_words(timeline, stage), cause);
}

// For the stage that does so longest.
std::optional<std::string> host_comm_text(const Timeline& timeline,
                                          const std::vector<StageEvidence>& evidence) {
  const auto most = std::ranges::max_element(evidence, {}, &StageEvidence::host_comm);
  if (most == evidence.end() || most->host_comm == 0 || !at_least(most->host_comm, 0.01, most->duration))
    return std::nullopt;
  return fmt::format("The host communicates through gloo for {} of {}.",
                     percent_text(most->host_comm, most->duration),
                     stage_words(timeline, static_cast<std::uint32_t>(most - evidence.begin())));
}

void answer_bounds(DiagnosisContext& context, const std::vector<StageEvidence>& evidence) {
  const Timeline& timeline = context.timeline;
  const std::vector<StageProfile>& profiles = context.diagnosis.stages;
  Answer answer{"bound", timeline.stages.size() == 1
                             ? fmt::format("What bounds {}?", stage_words(timeline, 0))
                             : "What bounds each stage?"};
  std::vector<std::uint32_t> order;
  for (std::uint32_t stage = 0; stage < profiles.size(); ++stage) {
    if (profiles[stage].bound == Bound::Unknown) continue;
    order.push_back(stage);
    const TimeSplit& split = profiles[stage].split;
    answer.cost = answer.cost.value_or(0) + split.exposed_comm + split.exposed_copy + split.idle;
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::uint32_t stage) { return profiles[stage].split.duration; });
  constexpr std::size_t kNamedStages = 4;
  const std::size_t unnamed = order.size() - std::min(order.size(), kNamedStages);
  order.resize(order.size() - unnamed);
  std::vector<std::string> parts;
  parts.reserve(order.size());
  for (const std::uint32_t stage : order) {
    parts.push_back(fmt::format("{} {}{}", timeline.stages.size() == 1 ? "It" : stage_words(timeline, stage),
                                parts.empty() ? "is bound " : "",
                                bound_text(timeline, profiles[stage], parts.empty())));
  }
  if (unnamed > 0) parts.push_back(fmt::format("and the table of stages has {} more", unnamed));
  std::vector<std::string> sentences;
  if (!order.empty()) {
    sentences.push_back(joined(parts, ", ") + ".");
    answer.evidence = Evidence{profiles[order.front()].longest_run, order.front()};
  }
  if (const auto text = unknown_text(timeline, profiles, evidence))
    sentences.push_back((order.empty() ? "That is not known. " : "") + *text);
  if (const auto text = host_comm_text(timeline, evidence)) sentences.push_back(*text);
  answer.message = joined(sentences, " ");
  if (!sentences.empty()) context.diagnosis.answers.push_back(answer);
}

}  // namespace

void diagnose_bottlenecks(DiagnosisContext& context) {
  std::vector<StageProfile>& profiles = context.diagnosis.stages;
  profiles.resize(context.timeline.stages.size());
  std::vector<StageEvidence> evidence(profiles.size());
  for_each_run_by_stage(context.timeline, context.stage_runs, [&](const StageRun& run) {
    add_stage_run(run, profiles[run.stage], evidence[run.stage]);
  });

  for (std::uint32_t stage = 0; stage < profiles.size(); ++stage) {
    profiles[stage].steps = steps_of_stage(context.timeline, evidence[stage]);
    profiles[stage].stagger = context.timeline.stages[stage].wall - evidence[stage].slowest_workers_time;
    profiles[stage].host_comm = evidence[stage].host_comm;
    if (profiles[stage].split.whole() == 0) continue;
    const auto [largest, bound] = largest_part(profiles[stage].split);
    // In a whole capture, the rest of the unknown time lies before or after the job's work.
    const Nanos in_doubt = context.timeline.stages[stage].source == SpanSource::Capture
                               ? evidence[stage].unrecorded
                               : profiles[stage].split.unknown() - evidence[stage].in_profiler;
    if (largest >= in_doubt && largest >= profiles[stage].split.whole() / 5) profiles[stage].bound = bound;
    list_kernels(evidence[stage], profiles[stage]);
  }
  answer_bounds(context, evidence);
}

}  // namespace rlinsight
