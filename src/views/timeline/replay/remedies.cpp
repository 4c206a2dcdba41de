#include "remedies.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "levelling.h"

namespace rlinsight::replay {
namespace {

using Workers = std::set<std::uint32_t>;

constexpr Factors kNoTransfers{.transfer = 0, .send = 0};

bool is_bubble(const Finding& finding) { return finding.cause == "pipeline_bubble"; }

// Of a heavy pipeline stage.
bool has_too_many_layers(const TimelineFinding& finding) {
  return finding.fault.measure == Measure::Work ? finding.cause != "slow_device"
                                                : finding.cause == "more_work";
}

class Cures {
 public:
  Cures(const DiagnosisContext& context, const RunGraph& run, Change& change)
      : context_(context),
        timeline_(context.timeline),
        run_(run),
        change_(change),
        leveller_(context, run, change) {}

  void cure(const TimelineFinding& finding) {
    using namespace finding_kinds;
    change_.singles_out |= finding.kind == &kStraggler || finding.kind == &kImbalance ||
                           finding.kind == &kUnevenPipeline || finding.kind == &kSlowLink;
    change_.ends_waiting |= finding.kind == &kExposedComm && finding.cause.empty();
    if (finding.kind == &kIdleGap) change_.gaps = 0;
    if (finding.kind == &kSlowLink) speed_up_calls(finding);
    for (const StageRun& stage_run : context_.stage_runs) {
      const std::vector<std::int64_t>& steps = finding.fault.steps;
      if (timeline_.stages[stage_run.stage].name != finding.stage ||
          (!steps.empty() && !std::ranges::binary_search(steps, stage_run.step)))
        continue;
      if (finding.kind == &kStraggler || finding.kind == &kImbalance) level_peers(finding, stage_run);
      if (is_bubble(finding)) remove_bubble(stage_run);
      if (finding.kind == &kUnevenPipeline) level_pipeline(finding, stage_run);
      if (finding.kind == &kLongTail)
        leveller_.cut_tail(stage_run, [&](std::uint32_t worker) { return blames(finding, worker); });
      if (const auto factors = factors_for_stage(finding, stage_run.stage)) {
        for (const WorkerRun& own : stage_run.worker_runs) leveller_.scale(own, *factors);
      }
    }
  }

 private:
  static bool blames(const TimelineFinding& finding, std::uint32_t worker) {
    return std::ranges::binary_search(finding.culprits, worker);
  }

  void speed_up_calls(const TimelineFinding& finding) {
    change_.transfers.resize(context_.graph.calls.size(), 1);
    for (const auto& [call, factor] : finding.fault.slow_calls) change_.transfers[call] *= factor;
  }

  void remove_bubble(const StageRun& stage_run) {
    change_.has_no_bubble.resize(run_.parts.size());
    for (const WorkerRun& own : stage_run.worker_runs) {
      for (const std::uint32_t part : parts_of(context_, run_, own)) change_.has_no_bubble[part] = true;
    }
  }

  // Stragglers are no standard for others, and have findings of their own.
  void level_peers(const TimelineFinding& finding, const StageRun& stage_run) {
    Workers late;
    for (const TimelineFinding& other : context_.diagnosis.findings) {
      if (other.kind == &finding_kinds::kStraggler && other.stage == finding.stage &&
          other.fault.measure == finding.fault.measure &&
          std::ranges::binary_search(other.fault.steps, stage_run.step))
        late.insert(other.culprits.front());
    }
    for (const WorkerRuns& peers : compared_peers(context_, stage_run)) {
      WorkerRuns own;
      WorkerRuns sound;
      for (const WorkerRun* one : peers) {
        if (blames(finding, one->worker)) own.push_back(one);
        if (!late.contains(one->worker)) sound.push_back(one);
      }
      if (finding.kind == &finding_kinds::kStraggler) {
        level_straggler(finding, own, sound);
      } else if (finding.fault.measure == Measure::Host) {
        leveller_.make_like(sound, sound, Measure::Host);
      } else {
        leveller_.even_out(sound);
      }
    }
  }

  // More calls take longer on both the host and the device, and more tokens make larger messages.
  void level_straggler(const TimelineFinding& finding, const WorkerRuns& own, const WorkerRuns& sound) {
    for (const Measure measure : {Measure::Work, Measure::Host}) {
      if (measure == finding.fault.measure || finding.cause == "more_work")
        leveller_.make_like(own, sound, measure);
    }
    if (finding.cause != "slow_device" && finding.cause != "host") leveller_.shrink_messages(own, sound);
  }

  // Layers that one stage gives up go to the others.
  void level_pipeline(const TimelineFinding& finding, const StageRun& stage_run) {
    std::map<std::uint32_t, WorkerRuns> by_place;
    for (const WorkerRun& own : stage_run.worker_runs) {
      const auto place = context_.layout.stage_of(own.worker);
      if (place && own.is_comparable() && run_.jobs[own.worker] == run_.jobs[finding.culprits.front()])
        by_place[*place].push_back(&own);
    }
    WorkerRuns heavy;
    std::vector<WorkerRuns> stages;
    const bool moves_layers = has_too_many_layers(finding);
    for (const auto& [place, runs] : by_place) {
      if (!moves_layers && blames(finding, runs.front()->worker)) {
        heavy = runs;
      } else {
        stages.push_back(runs);
      }
    }
    if (moves_layers && stages.size() > 1) leveller_.even_out_stages(stages);
    leveller_.make_stage_like(heavy, stages, finding.fault.measure);
  }

  [[nodiscard]] std::optional<Factors> factors_for_stage(const TimelineFinding& finding,
                                                         std::uint32_t stage) const {
    if (finding.kind == &finding_kinds::kExposedComm && !is_bubble(finding)) return kNoTransfers;
    if (finding.kind == &finding_kinds::kLowUtilization)
      return Factors{.host = 0, .pause = 0, .rest = finding.fault.measure == Measure::Host ? 1.0F : 0.0F};
    if (finding.kind != &finding_kinds::kSlowOperator) return std::nullopt;
    const auto work = static_cast<float>(std::max<Nanos>(context_.diagnosis.stages[stage].split.work(), 1));
    return Factors{.work = std::max(1 - static_cast<float>(finding.cost.value_or(0)) / work, 0.0F)};
  }

  const DiagnosisContext& context_;
  const Timeline& timeline_;
  const RunGraph& run_;
  Change& change_;
  Leveller leveller_;
};

std::string straggler_fix(const TimelineFinding& finding, const std::string& who, bool is_one) {
  if (finding.fault.measure == Measure::Host)
    return fmt::format("Remove the delay on the host{} of {}", is_one ? "" : "s", who);
  const char* const peers = is_one ? "its peers" : "their peers";
  if (finding.cause == "more_work") return fmt::format("Give {} no more work than {}", who, peers);
  return fmt::format("Bring {} to the pace of {}", who, peers);
}

// Empty where there is none.
std::string fix_words(const Timeline& timeline, const std::vector<const TimelineFinding*>& findings) {
  using namespace finding_kinds;
  const TimelineFinding& first = *findings.front();
  Workers culprits;
  for (const TimelineFinding* one : findings) culprits.insert(one->culprits.begin(), one->culprits.end());
  const std::string who = culprits.empty() ? "" : workers_words(timeline, {culprits.begin(), culprits.end()});
  const bool on_host = first.fault.measure == Measure::Host;
  if (first.kind == &kStraggler) return straggler_fix(first, who, culprits.size() == 1);
  if (first.kind == &kImbalance)
    return on_host ? "Remove the delays that move from host to host" : "Even out the ranks' work";
  if (first.kind == &kUnevenPipeline) {
    return !has_too_many_layers(first) ? fmt::format("Bring {} to the pace of the other pipeline stages", who)
                                       : "Even out the pipeline stages' work";
  }
  if (first.kind == &kSlowLink) return fmt::format("Make the links among {} as fast as the others", who);
  if (first.kind == &kLongTail)
    return first.replica ? fmt::format("Cut the tail of replica {}", *first.replica)
                         : "Cut the tail of " + who;
  if (first.kind == &kIdleGap) return "Close the gaps between the stages";
  if (first.kind == &kExposedComm && first.cause.empty())
    return "Find and remove what holds up the collectives";
  if (first.kind == &kExposedComm)
    return is_bubble(first) ? "Remove the pipeline's bubble" : "Hide all transfers behind compute";
  if (first.kind == &kLowUtilization)
    return on_host ? "Keep the host ahead of the device" : "Keep the device busy";
  return first.kind == &kSlowOperator ? "Run the slow operators at their roofline" : "";
}

bool has_peers(const DiagnosisContext& context) {
  return std::ranges::any_of(context.stage_runs, [&](const StageRun& stage_run) {
    return !stage_run.is_rollout && stage_run.worker_runs.front().has_device_data &&
           !compared_peers(context, stage_run).empty();
  });
}

}  // namespace

std::optional<Remedy> remedy_of(const DiagnosisContext& context, const RunGraph& run,
                                const std::vector<const TimelineFinding*>& findings) {
  using namespace finding_kinds;
  const Timeline& timeline = context.timeline;
  const TimelineFinding& first = *findings.front();
  std::string words = fix_words(timeline, findings);
  if (words.empty()) return std::nullopt;
  const bool has_one_stage =
      std::ranges::all_of(findings, [&](const TimelineFinding* one) { return one->stage == first.stage; });
  if (first.stage && has_one_stage && timeline.stages.size() > 1 && first.kind != &kLongTail)
    words += " in " + *first.stage;
  // These remove all the time of a kind, which no real fix does.
  const bool is_limit = first.kind == &kExposedComm || first.kind == &kLowUtilization ||
                        first.kind == &kSlowOperator || first.kind == &kIdleGap;
  return Remedy{std::string(first.kind->name), words, is_limit,
                [&context, &run, findings](Change& change) {
                  for (const TimelineFinding* finding : findings) Cures(context, run, change).cure(*finding);
                },
                first.stage ? std::optional(first.stage == kRolloutStage ? Pool::Rollout : Pool::Trainer)
                            : std::nullopt};
}

std::vector<Remedy> standard_remedies(const DiagnosisContext& context, const RunGraph& run) {
  std::vector<Remedy> remedies;
  const auto even_work = [&context, &run](Change& change) {
    change.singles_out = true;
    for (const StageRun& stage_run : context.stage_runs) {
      if (stage_run.is_rollout) continue;
      for (const WorkerRuns& peers : compared_peers(context, stage_run))
        Leveller(context, run, change).even_out(peers);
    }
  };
  if (has_peers(context))
    remedies.push_back({"even_work", "Even work across ranks", true, even_work, Pool::Trainer});

  const auto no_tail = [&context, &run](Change& change) {
    for (const StageRun& stage_run : context.stage_runs) {
      if (stage_run.is_rollout)
        Leveller(context, run, change).cut_tail(stage_run, [](std::uint32_t) { return true; });
    }
  };
  if (std::ranges::any_of(context.diagnosis.rollouts,
                          [](const RolloutSpread& one) { return one.replicas > 1; }))
    remedies.push_back(
        {"no_tail", "No rollout replica slower than the median", true, no_tail, Pool::Rollout});

  // Without a device, the host is the job.
  const auto feeds_device = [&run](const Part& part) {
    return run.processes[part.process].flow->knows_host && part.span != nullptr && part.span->has_device_data;
  };
  const auto prompt_host = [&run, feeds_device](Change& change) {
    for (const Part& part : run.parts) {
      if (feeds_device(part)) change.sections.scale(part, {.host = 0, .pause = 0});
    }
  };
  if (std::ranges::any_of(run.parts, feeds_device))
    remedies.push_back({"prompt_host", "A host that is never late", true, prompt_host});

  const auto hidden_comm = [&run](Change& change) {
    for (const Part& part : run.parts) change.sections.scale(part, kNoTransfers);
  };
  if (std::ranges::find(run.joins, Join::Kind::Call, &Join::kind) != run.joins.end())
    remedies.push_back({"hidden_comm", "Communication fully hidden", true, hidden_comm});
  return remedies;
}

}  // namespace rlinsight::replay
