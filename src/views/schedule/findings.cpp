#include "findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bubbles.h"

namespace rlinsight {
namespace bubbles {
namespace {

constexpr double kLargeBubblePct = 15;
constexpr double kImbalancePct = 5;
constexpr double kWorthwhileGainPct = 2;

// Scales a cost in the typical iteration to the whole run, so that a slow first iteration is not blamed on
// the schedule.
Nanos over_the_run(const ScheduleRun& run, Nanos each) {
  return each * std::ranges::count(run.iterations, run.typical_iteration().forward_only,
                                   &PipelineIteration::forward_only);
}

std::string better_schedule(const ScheduleRun& run) {
  if (!run.what_if || run.what_if->candidates.empty()) return "";
  const WhatIfCandidate& best = run.what_if->candidates.front();
  if (!best.refusal.empty() || best.change_pct > -kWorthwhileGainPct) return "";
  return fmt::format("; {} is predicted to take {:.1f}% less time", best.title, -best.change_pct);
}

Finding large_bubble(const ScheduleRun& run) {
  const PipelineIteration& typical = run.typical_iteration();
  const Bubble& bubble = typical.mean_bubble;
  return {.kind = &finding_kinds::kPipelineBubble,
          .message = fmt::format(
              "The ranks of {} idle for {:.1f}% of a typical iteration of {}: {} in warm-up, "
              "{} in the steady state and {} in cool-down{}.",
              run.name, typical.mean_bubble_pct, human_duration(typical.time), human_duration(bubble.warm_up),
              human_duration(bubble.steady), human_duration(bubble.cool_down), better_schedule(run)),
          .cost = over_the_run(run, bubble.total())};
}

std::optional<Finding> imbalance(const ScheduleRun& run) {
  const std::vector<PipelineRank>& ranks = run.typical_iteration().ranks;
  const auto busiest = std::ranges::find(ranks, run.busiest_rank, &PipelineRank::rank);
  if (run.busiest_excess_pct < kImbalancePct || busiest == ranks.end()) return std::nullopt;
  const Nanos excess = std::llround(static_cast<double>(busiest->busy) * run.busiest_excess_pct /
                                    (100 + run.busiest_excess_pct));
  return Finding{
      .kind = &finding_kinds::kPipelineImbalance,
      .message = fmt::format("Rank {} is the busiest stage of {}: it works {:.1f}% ({}) longer in an "
                             "iteration than the median rank, so give it fewer layers.",
                             run.busiest_rank, run.name, run.busiest_excess_pct, human_duration(excess)),
      .cost = over_the_run(run, excess),
      .rank = run.busiest_rank};
}

}  // namespace
}  // namespace bubbles

std::vector<Finding> find_pipeline_waste(const Schedule& schedule) {
  std::vector<Finding> findings;
  for (const ScheduleRun& run : schedule.runs) {
    if (run.origin != RunOrigin::Measured) continue;
    if (run.typical_iteration().mean_bubble_pct >= bubbles::kLargeBubblePct)
      findings.push_back(bubbles::large_bubble(run));
    if (auto finding = bubbles::imbalance(run)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace rlinsight
