// Replays a measured run in the engine, then tries every schedule with the same op times.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "calibration.h"
#include "engine.h"
#include "recognition.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"
#include "simulator.h"

namespace rlinsight::simulator {
namespace {

// Predicting each of Primus's two measured runs from the other is off by up to 4.3%.
constexpr double kKnownErrorPct = 5;

// The measured order, simulated.
struct Replay {
  ScheduleMatch match;
  Sample sample;
  Nanos measured_time = 0;
  CostTable costs;
  Nanos communication = 0;
  PipelineIteration simulated;
  std::optional<double> gib_per_micro_batch;

  [[nodiscard]] Nanos miss() const { return std::abs(simulated.time - measured_time); }
};

double percent_over(Nanos time, Nanos base) {
  return 100 * static_cast<double>(time - base) / static_cast<double>(base);
}

bool is_whole(const ScheduleRun& run, const PipelineIteration& iteration, std::uint32_t micro_batches) {
  const std::int64_t each = std::int64_t{run.chunks} * micro_batches;
  return iteration.time > 0 && each > 0 && iteration.ranks.size() == run.stages &&
         std::ranges::all_of(iteration.ranks, [&](const PipelineRank& rank) {
           return std::ranges::count(rank.ops, PipelineOpKind::Forward, &PipelineOp::kind) == each &&
                  std::ranges::count(rank.ops, PipelineOpKind::Backward, &PipelineOp::kind) == each;
         });
}

// The batch can change during a job. Of sizes that are equally common, the largest is taken.
std::uint32_t usual_micro_batches(const ScheduleRun& run) {
  std::map<std::uint32_t, int, std::greater<>> uses;
  for (const PipelineIteration& iteration : run.iterations) {
    if (iteration.ranks.empty() || run.chunks == 0) continue;
    const auto forwards =
        std::ranges::count(iteration.ranks.front().ops, PipelineOpKind::Forward, &PipelineOp::kind);
    const auto micro_batches = static_cast<std::uint32_t>(forwards / run.chunks);
    if (is_whole(run, iteration, micro_batches)) ++uses[micro_batches];
  }
  if (uses.empty()) return run.micro_batches;
  return std::ranges::max_element(uses, {}, [](const auto& size) { return size.second; })->first;
}

Sample usable_iterations(const ScheduleRun& run) {
  Sample sample;
  for (const PipelineIteration& iteration : run.iterations)
    if (is_whole(run, iteration, run.micro_batches)) sample.push_back(&iteration);
  if (sample.empty()) {
    throw Error(fmt::format("no iteration has a forward and a backward of every micro-batch on all {}",
                            counted(run.stages, "rank")));
  }
  const auto slow = [](const PipelineIteration* iteration) { return iteration->slow; };
  std::erase_if(sample, slow);
  if (sample.empty())
    throw Error("every whole iteration is slow or the job's warm-up, so its op times are not the usual ones");
  return sample;
}

const PipelineIteration& of_median_time(Sample sample) {
  std::ranges::stable_sort(sample, {}, &PipelineIteration::time);
  return *sample[(sample.size() - 1) / 2];
}

std::optional<Replay> replay_of(const ScheduleRun& run, ScheduleMatch match, Sample sample,
                                double wgrad_share) {
  std::erase_if(sample,
                [&](const PipelineIteration* iteration) { return !follows(run, *iteration, match.plan); });
  Replay replay{std::move(match), std::move(sample)};
  const Plan& plan = replay.match.plan;
  replay.measured_time = of_median_time(replay.sample).time;
  replay.costs = measured_costs(plan, replay.sample, wgrad_share);
  replay.communication = measured_communication(plan, replay.sample);
  std::optional<PipelineIteration> simulated = execute(plan, replay.costs, replay.communication);
  if (!simulated || simulated->time == 0) return std::nullopt;
  replay.simulated = std::move(*simulated);
  // The allocator's peak never falls, so the last iteration has the whole of it.
  if (run.memory_unit == MemoryUnit::Gibibytes)
    replay.gib_per_micro_batch = memory_per_micro_batch(*replay.sample.back(), replay.simulated);
  return replay;
}

// If several schedules fit the measured order, takes the one whose simulated time is nearest to the measured
// time.
Replay nearest_replay(const ScheduleRun& run, double wgrad_share) {
  const Sample sample = usable_iterations(run);
  std::optional<Replay> nearest;
  for (ScheduleMatch& match : matching_schedules(run, of_median_time(sample))) {
    std::optional<Replay> replay = replay_of(run, std::move(match), sample, wgrad_share);
    if (replay && (!nearest || replay->miss() < nearest->miss())) nearest = std::move(replay);
  }
  if (!nearest)
    throw Error(
        "the order of the ops is no known schedule, and their micro-batches and chunks do not give one that "
        "can run");
  return std::move(*nearest);
}

WhatIfCandidate candidate_for(const ScheduleKind& kind, int chunks, const Replay& replay) {
  const Shape& measured = replay.match.plan.shape;
  WhatIfCandidate candidate;
  candidate.name = candidate.schedule = kind.name;
  candidate.title = kind.title;
  candidate.vpp_size = chunks;
  candidate.measured = replay.match.kind == &kind && chunks == measured.chunks;
  SimulationRequest& request = candidate.request;
  request.schedule = kind.name;
  request.pp_size = measured.ranks;
  request.vpp_size = chunks;
  request.micro_batches = measured.micro_batches;
  request.chunk_costs =
      recut_costs(replay.costs, measured, {measured.ranks, chunks, measured.micro_batches, kind.placement()});
  request.communication = replay.communication;
  return candidate;
}

std::vector<WhatIfCandidate> candidates_for(const Replay& replay) {
  const Shape& measured = replay.match.plan.shape;
  std::vector<WhatIfCandidate> candidates;
  for (const ScheduleKind& kind : schedule_kinds()) {
    if (kind.chunking == Chunking::Several) {
      for (const int chunks : std::set{2, std::max(2, measured.chunks), 2 * measured.chunks}) {
        WhatIfCandidate& candidate = candidates.emplace_back(candidate_for(kind, chunks, replay));
        candidate.name += fmt::format("-v{}", chunks);
        candidate.title += fmt::format(", {} chunks", chunks);
      }
    } else if (kind.generate == nullptr) {
      // The memory of 1F1B, and twice that, which is enough to leave next to no bubble.
      for (const int bound : {measured.ranks, 2 * measured.ranks}) {
        WhatIfCandidate& candidate = candidates.emplace_back(candidate_for(kind, 1, replay));
        candidate.name += fmt::format("-mem{}", bound);
        candidate.title += fmt::format(", memory {}", bound);
        candidate.request.search.max_memory = {static_cast<double>(bound)};
      }
    } else {
      candidates.push_back(candidate_for(kind, kind.usual_chunks(), replay));
    }
  }
  if (replay.match.kind == nullptr)
    candidates.push_back(
        {.name = "measured", .title = "The measured order", .vpp_size = measured.chunks, .measured = true});
  return candidates;
}

void record_figures(WhatIfCandidate& candidate, const PipelineIteration& predicted, const Replay& replay) {
  candidate.time = predicted.time;
  candidate.change_pct = percent_over(predicted.time, replay.simulated.time);
  for (const PipelineRank& rank : predicted.ranks) {
    Nanos busy = 0;
    for (const PipelineOp& op : rank.ops) busy += op.end - op.start;
    candidate.bubble_pct -= percent_over(busy, predicted.time) / static_cast<double>(predicted.ranks.size());
    candidate.activation_memory = std::max(candidate.activation_memory, *rank.memory);
    if (!replay.gib_per_micro_batch) continue;
    const double more_held = *rank.memory - *replay.simulated.ranks[rank.rank].memory;
    const double gib =
        *replay.sample.back()->ranks[rank.rank].memory + more_held * *replay.gib_per_micro_batch;
    candidate.memory_gib = std::max(candidate.memory_gib.value_or(0), gib);
  }
}

void predict(WhatIfCandidate& candidate, const Replay& replay) {
  try {
    if (candidate.measured) {
      record_figures(candidate, replay.simulated, replay);
    } else {
      record_figures(candidate, simulate(candidate.request).run.iterations.front(), replay);
    }
  } catch (const Error& error) {
    candidate.refusal = error.what();
  }
}

void rank_candidates(std::vector<WhatIfCandidate>& candidates) {
  std::ranges::stable_sort(candidates, {}, [](const WhatIfCandidate& candidate) {
    return std::tuple(!candidate.refusal.empty(), candidate.time, candidate.activation_memory,
                      !candidate.measured);
  });
  const WhatIfCandidate* leanest = nullptr;
  for (WhatIfCandidate& candidate : candidates) {
    if (!candidate.refusal.empty()) break;
    candidate.best_for_memory =
        leanest == nullptr || candidate.activation_memory < leanest->activation_memory ||
        (candidate.activation_memory == leanest->activation_memory && candidate.time == leanest->time);
    if (candidate.best_for_memory) leanest = &candidate;
  }
}

// The schedules of those two runs, and the one that this run measures.
bool is_checked(const WhatIfCandidate& candidate) {
  return candidate.measured || candidate.name == "1f1b" || candidate.name == "interleaved-1f1b-v2";
}

void mark_certainty(WhatIf& result) {
  result.tie_pct = std::max(kKnownErrorPct, std::abs(result.error_pct));
  const auto ties = [&](Nanos left, Nanos right) {
    return left == right || -percent_over(std::min(left, right), std::max(left, right)) < result.tie_pct;
  };
  for (WhatIfCandidate& candidate : result.candidates) {
    if (!candidate.refusal.empty()) continue;
    candidate.ties_with_fastest = ties(candidate.time, result.candidates.front().time);
    candidate.ties_with_measured = ties(candidate.time, result.simulated_time);
    candidate.checked = is_checked(candidate);
  }
}

bool times_weight_gradients(const Plan& plan) {
  return std::ranges::all_of(plan.order, [](const RankOrder& tasks) {
    return std::ranges::find(tasks, Work::WeightGradient, &Task::work) != tasks.end();
  });
}

std::vector<std::string> assumptions_of(const Replay& replay, double wgrad_share) {
  std::vector<std::string> assumptions{
      fmt::format(
          "Under every schedule, an op takes the mean time that it took in this run (the median of {}). "
          "Launch gaps, jitter and any gain from overlapping two ops are left out.",
          counted(replay.sample.size(), "iteration")),
      fmt::format("A result takes {} to reach another rank, as estimated from the shortest round trips, and "
                  "sending it holds up no op.",
                  human_duration(replay.communication))};
  if (!times_weight_gradients(replay.match.plan)) {
    assumptions.push_back(
        fmt::format("The run does not time weight gradients, so they are taken as {:g}% of each "
                    "backward. The zero-bubble and V schedules depend on this share.",
                    100 * wgrad_share));
  }
  assumptions.emplace_back(
      "A rank's layers divide evenly into any number of chunks, at no cost. What the first and the last "
      "stage take "
      "beyond the median stage, such as the embedding and the loss, stays with those stages.");
  assumptions.emplace_back(
      "A micro-batch holds the same activations on every rank, from its forward until its weight gradient.");
  if (replay.gib_per_micro_batch) {
    assumptions.push_back(
        fmt::format("Each micro-batch held takes {:.2f} GiB, the slope of memory across this run's "
                    "ranks. The rest of a rank's memory stays as measured.",
                    *replay.gib_per_micro_batch));
  } else {
    assumptions.emplace_back(
        "Memory in GiB is not predicted, since this run's peaks do not show what a micro-batch takes.");
  }
  return assumptions;
}

WhatIf what_if_of(const ScheduleRun& run, const WhatIfOptions& options) {
  if (!(options.wgrad_share >= 0 && options.wgrad_share < 1))
    throw Error(
        fmt::format("the weight gradient's share of a backward must be at least 0 and below 1, and is {}",
                    options.wgrad_share));
  const Replay replay = nearest_replay(run, options.wgrad_share);
  WhatIf result;
  if (replay.match.kind != nullptr) result.measured_schedule = replay.match.kind->name;
  for (const PipelineIteration* iteration : replay.sample) result.iterations.push_back(iteration->number);
  result.measured_time = replay.measured_time;
  result.simulated_time = replay.simulated.time;
  result.error_pct = percent_over(result.simulated_time, result.measured_time);
  result.costs = replay.costs;
  result.communication = replay.communication;
  result.gib_per_micro_batch = replay.gib_per_micro_batch;
  result.candidates = candidates_for(replay);
  parallel_for(result.candidates.size(), options.jobs,
               [&](std::size_t index) { predict(result.candidates[index], replay); });
  rank_candidates(result.candidates);
  mark_certainty(result);
  result.assumptions = assumptions_of(replay, options.wgrad_share);
  return result;
}

}  // namespace
}  // namespace rlinsight::simulator

namespace rlinsight {

WhatIf what_if(const ScheduleRun& run, const WhatIfOptions& options) {
  try {
    const std::uint32_t usual = simulator::usual_micro_batches(run);
    if (usual == run.micro_batches) return simulator::what_if_of(run, options);
    ScheduleRun resized = run;
    resized.micro_batches = usual;
    WhatIf result = simulator::what_if_of(resized, options);
    result.assumptions.push_back(
        fmt::format("The number of micro-batches is {}, as is most common in this run.", usual));
    return result;
  } catch (const Error& error) {
    return {.refusal = error.what()};
  }
}

}  // namespace rlinsight
