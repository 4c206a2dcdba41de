// What bounds each stage: compute, exposed communication, copies or an idle device.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "../findings.h"
#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kExposedCommShare = 0.20;
constexpr double kIdleShare = 0.30;
constexpr double kShareOfSteps = 0.02;

struct StageEvidence {
  std::unordered_map<std::uint32_t, KernelTotal> kernels;
  std::set<std::int64_t> steps;
  std::uint64_t stage_runs = 0;
  Nanos slowest_workers_time = 0;
  Interval longest_stage_run;
  Nanos edges = 0;  // of the mean worker: before its first device work and after its last
};

void add_stage_run(const StageRun& stage_run, StageProfile& profile, StageEvidence& evidence) {
  TimeSplit sum;
  Nanos edges = 0;
  std::uint64_t workers = 0;
  Extent extent;
  for (const WorkerRun& run : stage_run.worker_runs) {
    extent.add(run.extent.interval());
    // A capture that is cut off is left out, since its lost kernels would count as idle time.
    if (!run.has_device_data || !run.whole) continue;
    ++workers;
    add_to(sum, run.split);
    edges += run.split.duration - run.window;
    for (const Span* span : run.spans) {
      for (const KernelTotal& kernel : span->kernels) {
        KernelTotal& total = evidence.kernels[kernel.name];
        total = {kernel.name, kernel.kind, total.calls + kernel.calls, total.total + kernel.total};
      }
    }
  }
  evidence.steps.insert(stage_run.step);
  ++evidence.stage_runs;
  evidence.slowest_workers_time += stage_run.longest;
  evidence.edges += edges / static_cast<Nanos>(std::max<std::uint64_t>(workers, 1));
  profile.worker_steps += workers;
  add_to(profile.split, divided(sum, workers));
  if (extent.interval().length() > evidence.longest_stage_run.length())
    evidence.longest_stage_run = extent.interval();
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
  const auto room =
      static_cast<std::uint64_t>(timeline.steps.back().number - timeline.steps.front().number + 1);
  return evidence.stage_runs <= room ? evidence.stage_runs : evidence.steps.size();
}

// ", led by NAME", for the stage's largest kernel of a kind.
std::string led_by(const Timeline& timeline, const StageProfile& profile, WorkKind kind) {
  const auto top = std::ranges::find(profile.kernels, kind, &KernelTotal::kind);
  return top == profile.kernels.end() ? "" : ", led by " + short_kernel_name(timeline.names[top->name]);
}

void add_stage_findings(DiagnosisContext& context, std::uint32_t stage, const StageEvidence& evidence,
                        Nanos time_of_steps) {
  const StageProfile& profile = context.diagnosis.stages[stage];
  const std::string& name = context.timeline.stages[stage].name;
  const auto add = [&](const FindingKind* kind, Nanos cost, double share, const std::string& message) {
    if (cost < kSmallestCost || !at_least(cost, share, profile.split.duration) ||
        !at_least(cost, kShareOfSteps, time_of_steps))
      return;
    context.diagnosis.findings.push_back({{.kind = kind, .message = message, .cost = cost, .stage = name},
                                          Evidence{evidence.longest_stage_run, stage}});
  };
  const auto amount = [&](Nanos time) {
    return fmt::format("{} ({} of the stage)", human_duration(time),
                       percent_text(time, profile.split.duration));
  };
  const Nanos comm = profile.split.exposed_comm - context.explained_comm[stage];
  add(&finding_kinds::kExposedComm, comm, kExposedCommShare,
      fmt::format("In {}, the mean rank communicates with no compute beside it for {}{}{}.", name,
                  amount(comm), context.explained_comm[stage] > 0 ? " beyond waiting for a straggler" : "",
                  led_by(context.timeline, profile, WorkKind::Comm)));
  const Nanos idle = profile.split.idle - context.explained_idle[stage];
  const Nanos edges = std::max<Nanos>(evidence.edges - context.explained_idle[stage], 0);
  const std::string cause = 2 * edges > idle ? fmt::format(
                                                   "{} of it before its first kernel or after its last, "
                                                   "which is host work or the profiler starting and stopping",
                                                   percent_text(edges, idle))
                                             : "mostly between kernels, where it waits for the host";
  add(&finding_kinds::kLowUtilization, idle, kIdleShare,
      fmt::format("In {}, the mean rank's device has no work for {}{}, {}.", name, amount(idle),
                  context.explained_idle[stage] > 0 ? " beyond waiting for the tail" : "", cause));
}

std::string bound_text(const Timeline& timeline, const StageProfile& profile, bool with_kernel) {
  constexpr std::array<std::string_view, 5> kWords{"", "compute", "exposed communication", "copies",
                                                   "an idle device"};
  constexpr std::array kKinds{WorkKind::Annotation, WorkKind::Compute, WorkKind::Comm, WorkKind::Copy,
                              WorkKind::Annotation};
  const auto bound = static_cast<std::size_t>(profile.bound);
  return fmt::format("by {} ({}{})", kWords.at(bound),
                     percent_text(largest_part(profile.split).first, profile.split.duration),
                     with_kernel ? led_by(timeline, profile, kKinds.at(bound)) : "");
}

Answer bound_answer(const DiagnosisContext& context, const std::vector<StageEvidence>& evidence) {
  const std::vector<StageProfile>& profiles = context.diagnosis.stages;
  Answer answer{"bound", "What bounds each stage?", "Unknown: no stage has device activity."};
  std::vector<std::uint32_t> order;
  for (std::uint32_t stage = 0; stage < profiles.size(); ++stage) {
    if (profiles[stage].bound == Bound::Unknown) continue;
    order.push_back(stage);
    answer.cost = answer.cost.value_or(0) + profiles[stage].split.duration - profiles[stage].split.compute;
  }
  if (order.empty()) return answer;
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::uint32_t stage) { return profiles[stage].split.duration; });
  constexpr std::size_t kNamedStages = 4;
  const std::size_t unnamed = order.size() - std::min(order.size(), kNamedStages);
  order.resize(order.size() - unnamed);
  std::vector<std::string> parts;
  parts.reserve(order.size());
  for (const std::uint32_t stage : order) {
    parts.push_back(fmt::format("{} {}{}", shortened(context.timeline.stages[stage].name, 60),
                                parts.empty() ? "is bound " : "",
                                bound_text(context.timeline, profiles[stage], parts.empty())));
  }
  if (unnamed > 0) parts.push_back(fmt::format("and the table of stages has {} more", unnamed));
  answer.message = fmt::format("{}; within stages, the mean device does not compute for {}.",
                               joined(parts, ", "), human_duration(answer.cost.value_or(0)));
  answer.evidence = Evidence{evidence[order.front()].longest_stage_run, order.front()};
  return answer;
}

}  // namespace

void diagnose_bottlenecks(DiagnosisContext& context) {
  std::vector<StageProfile>& profiles = context.diagnosis.stages;
  profiles.resize(context.timeline.stages.size());
  std::vector<StageEvidence> evidence(profiles.size());
  for (const StageRun& stage_run : context.stage_runs)
    add_stage_run(stage_run, profiles[stage_run.stage], evidence[stage_run.stage]);

  const Nanos time_of_steps = context.time_of_steps();
  for (std::uint32_t stage = 0; stage < profiles.size(); ++stage) {
    profiles[stage].steps = steps_of_stage(context.timeline, evidence[stage]);
    profiles[stage].stagger = context.timeline.stages[stage].wall - evidence[stage].slowest_workers_time;
    if (profiles[stage].split.duration == 0) continue;
    profiles[stage].bound = largest_part(profiles[stage].split).second;
    list_kernels(evidence[stage], profiles[stage]);
    add_stage_findings(context, stage, evidence[stage], time_of_steps);
  }
  context.diagnosis.answers.push_back(bound_answer(context, evidence));
}

}  // namespace rlinsight
