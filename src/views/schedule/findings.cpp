#include "findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "bubbles.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace bubbles {
namespace {

constexpr double kLargeBubblePct = 15;
constexpr double kImbalancePct = 5;

// Scales a cost in the typical iteration to the whole run, so that a slow first iteration is not blamed on
// the schedule.
Nanos over_the_run(const ScheduleRun& run, Nanos each) {
  return each * std::ranges::count(run.iterations, run.typical_iteration().forward_only,
                                   &PipelineIteration::forward_only);
}

bool is_gain(const WhatIfCandidate& candidate) {
  return candidate.refusal.empty() && candidate.change_pct < 0 && !candidate.ties_with_measured;
}

std::string gain_text(const WhatIfCandidate& candidate) {
  return fmt::format("{:.1f}% less time{}", -candidate.change_pct,
                     candidate.memory_gib ? fmt::format(" in {:.1f} GiB", *candidate.memory_gib) : "");
}

std::string better_schedules(const ScheduleRun& run) {
  if (!run.what_if || run.what_if->candidates.empty()) return "";
  const std::vector<WhatIfCandidate>& candidates = run.what_if->candidates;
  const WhatIfCandidate& best = candidates.front();
  if (!is_gain(best)) return "";
  std::string text = fmt::format(" {} is predicted to take {}", best.title, gain_text(best));
  if (const auto ties = std::ranges::count_if(candidates, &WhatIfCandidate::ties_with_fastest); ties > 1)
    text += ", and ties with " + counted(static_cast<std::uint64_t>(ties - 1), "other schedule");
  if (best.checked) return text + ".";
  text += "; no measured run has checked such a prediction.";
  const auto checked = std::ranges::find_if(candidates, &WhatIfCandidate::checked);
  if (checked != candidates.end() && is_gain(*checked))
    text += fmt::format(" The best checked one is {}: {}.", checked->title, gain_text(*checked));
  return text;
}

bool lacks_ranks(const ScheduleRun& run) { return run.steady.ranks < run.stages; }

std::string ranks_text(const ScheduleRun& run) {
  if (!lacks_ranks(run)) return fmt::format("{} of {}", counted(run.stages, "rank"), run.name);
  return fmt::format("{} of {} that were read, out of {},", counted(run.steady.ranks, "rank"), run.name,
                     run.stages);
}

Finding large_bubble(const ScheduleRun& run) {
  const SteadyFigures& steady = run.steady;
  const Bubble& bubble = steady.mean_bubble;
  return {.kind = &finding_kinds::kPipelineBubble,
          .message = fmt::format("The {} idle{} for {:.1f}% of a typical iteration of {}: {} in warm-up, "
                                 "{} in the steady state and {} in cool-down.{}",
                                 ranks_text(run), steady.ranks == 1 ? "s" : "", steady.mean_bubble_pct,
                                 human_duration(steady.time), human_duration(bubble.warm_up),
                                 human_duration(bubble.steady), human_duration(bubble.cool_down),
                                 better_schedules(run)),
          .cost = over_the_run(run, bubble.total()),
          .run = run.name};
}

// Says so where the finding rests on more than the report shows.
std::string beyond_the_filters(const ScheduleRun& run) {
  const auto is_shown = [&](std::int64_t number) {
    return std::ranges::binary_search(run.iterations, number, {}, &PipelineIteration::number);
  };
  const std::vector<PipelineRank>& ranks = run.typical_iteration().ranks;
  std::string text;
  if (!std::ranges::all_of(run.steady.iterations, is_shown))
    text = fmt::format(" This rests on the dump's {}, since too few were chosen.",
                       counted(run.steady.iterations.size(), "steady iteration"));
  if (std::ranges::count(ranks, run.steady.busiest_rank, &PipelineRank::rank) == 0)
    text += fmt::format(" Rank {} is not among those shown.", run.steady.busiest_rank);
  return text;
}

std::optional<Finding> imbalance(const ScheduleRun& run) {
  const SteadyFigures& steady = run.steady;
  if (steady.excess_pct < kImbalancePct || !run.knows_busiest_rank()) return std::nullopt;
  const std::string excess = fmt::format("it works {:.1f}% ({}) longer in an iteration than the median rank",
                                         steady.excess_pct, human_duration(steady.excess));
  const std::string message =
      lacks_ranks(run) ? fmt::format("Of the {} rank {} is the busiest: {}. A missing rank may be busier.",
                                     ranks_text(run), steady.busiest_rank, excess)
                       : fmt::format("Rank {} is the busiest stage of {}: {}, so give it fewer layers.",
                                     steady.busiest_rank, run.name, excess);
  return Finding{.kind = &finding_kinds::kPipelineImbalance,
                 .message = message + beyond_the_filters(run),
                 .cost = over_the_run(run, steady.excess),
                 .rank = steady.busiest_rank,
                 .run = run.name};
}

}  // namespace
}  // namespace bubbles

std::vector<Finding> find_pipeline_waste(const Schedule& schedule) {
  std::vector<Finding> findings;
  for (const ScheduleRun& run : schedule.runs) {
    if (run.origin != RunOrigin::Measured || run.steady.iterations.empty()) continue;
    if (run.steady.mean_bubble_pct >= bubbles::kLargeBubblePct)
      findings.push_back(bubbles::large_bubble(run));
    if (auto finding = bubbles::imbalance(run)) findings.push_back(std::move(*finding));
  }
  return findings;
}

std::vector<Unjudged> schedule_gaps(const Schedule& schedule) {
  std::vector<Unjudged> gaps;
  for (const ScheduleRun& run : schedule.runs) {
    const bool only_warms_up = run.steady.iterations.empty();
    if (run.origin != RunOrigin::Measured || !(only_warms_up || bubbles::lacks_ranks(run))) continue;
    const std::string reason = only_warms_up ? run.name + " has only the job's warm-up"
                                             : fmt::format("only {} of the {} ranks of {} were read",
                                                           run.steady.ranks, run.stages, run.name);
    for (const FindingKind* kind : finding_kinds::kOfSchedule) gaps.push_back({kind, std::nullopt, reason});
  }
  return gaps;
}

}  // namespace rlinsight
