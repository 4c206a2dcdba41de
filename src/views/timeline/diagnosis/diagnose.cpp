#include "diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "../graph/match_calls.h"
#include "../replay/run_graph.h"
#include "questions.h"
#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/spare_threads.h"
#include "rlinsight/base/stopwatch.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

void join_captures(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  const std::vector<PipelineSigns> signs = pipeline_signs_of(timeline);
  context.graph = match_calls(timeline, signs);
  context.layout = layout_of(timeline, context.graph, signs);
  run_together({[&] { context.origins = origins_of(timeline, context.graph, context.layout); },
                [&] { context.span_calls = calls_of_spans(timeline, context.graph, context.layout); }});
}

// Clock skew comes first, because the other rules need aligned times.
void find_culprits(DiagnosisContext& context, bool all_stages) {
  find_clock_skew(context);
  diagnose_step_time(context, all_stages);
  find_slow_links(context);
  find_late_ranks(context);
  find_heavy_pipeline_stages(context);
}

void answer_questions(DiagnosisContext& context, bool all_stages) {
  answer_about_ranks(context);
  // Culprits and tails come before bottlenecks, which leave out the waiting that they explain.
  diagnose_rollout_tail(context);
  diagnose_pools(context, all_stages);
  diagnose_bottlenecks(context);
  find_exposed_communication(context);
  diagnose_idle_time(context);
  diagnose_operators(context);
}

}  // namespace

Nanos DiagnosisContext::time_of_steps() const {
  std::vector<Interval> times;
  times.reserve(timeline.steps.size());
  for (const Step& step : timeline.steps) times.push_back(step.time);
  return IntervalSet(std::move(times)).length();
}

std::string stage_words(const Timeline& timeline, std::uint32_t stage) {
  if (!timeline.is_plain()) return shortened(timeline.stages[stage].name, 60);
  return timeline.stages[stage].source == SpanSource::Capture ? "the capture" : "the step";
}

std::string in_stage(const Timeline& timeline, std::string_view stage, const std::string& clause) {
  return timeline.is_plain() ? capitalised(clause) : fmt::format("In {}, {}", stage, clause);
}

std::string share_of_stage(const Timeline& timeline, const StageProfile& profile, Nanos cost) {
  return fmt::format("{}{} ({} of {})", human_duration(cost),
                     profile.steps > 1 ? " in " + counted(profile.steps, "step") : "",
                     percent_text(cost, profile.split.whole()),
                     timeline.is_plain() ? "the time" : "the stage");
}

bool is_bottleneck(Nanos cost, double share, const StageProfile& profile, Nanos time_of_steps) {
  constexpr double kShareOfSteps = 0.02;
  return cost >= kSmallestCost && at_least(cost, share, profile.split.whole()) &&
         at_least(cost, kShareOfSteps, time_of_steps);
}

std::string in_steps(std::vector<std::int64_t> steps, std::size_t of) {
  steps.erase(std::ranges::unique(steps).begin(), steps.end());  // a stage can run twice in a step
  if (of == 1) return fmt::format("in step {}", steps.front());
  if (steps.size() == of) return of == 2 ? "in both steps" : fmt::format("in all {} steps", of);
  return fmt::format("in {} of {} steps ({})", steps.size(), of, shortened(number_ranges(steps), 30));
}

std::vector<std::int64_t> ranks_of(const Timeline& timeline, const std::vector<std::uint32_t>& workers) {
  std::vector<std::int64_t> ranks;
  for (const std::uint32_t worker : workers) {
    if (const auto rank = timeline.workers[worker].rank) ranks.push_back(*rank);
  }
  if (!std::ranges::is_sorted(ranks)) std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

std::string workers_words(const Timeline& timeline, const std::vector<std::uint32_t>& workers) {
  const Worker& first = timeline.workers[workers.front()];
  if (workers.size() == 1) {
    const bool names_itself = first.label.starts_with("rank") || first.replica;
    return (names_itself                               ? ""
            : first.rank || first.pool == Pool::Driver ? "the "
                                                       : "the process with ") +
           first.label;
  }
  const std::vector<std::int64_t> ranks = ranks_of(timeline, workers);
  if (ranks.size() < workers.size() || timeline.workers[workers.back()].replica != first.replica)
    return counted(workers.size(), "worker");
  return fmt::format("{}ranks {}", first.replica ? fmt::format("replica {} ", *first.replica) : "",
                     shortened(number_ranges(ranks), 40));
}

Diagnosis diagnose_timeline(const Timeline& timeline, const Diagnostics& diagnostics, bool all_stages,
                            const ReplayRequest& request) {
  Diagnosis diagnosis;
  DiagnosisContext context{timeline, {}, diagnosis};
  run_together({[&] { join_captures(context); }, [&] { diagnosis.operators = operators_of(timeline); },
                [&] { context.stage_runs = stage_runs_of(timeline); }});
  find_peers(context);
  stopwatch::end_phase("join");
  // Only the first adds answers and findings, whose order must not depend on threads.
  run_together({[&] { find_culprits(context, all_stages); }, [&] { summarise_communication(context); },
                [&] { fill_worker_table(context); }});
  replay::RunGraph run;
  run_together(
      {[&] { answer_questions(context, all_stages); }, [&] { run = replay::run_graph_of(context); }});
  stopwatch::end_phase("diagnosis");
  replay::replay_run(context, run, request);
  stopwatch::end_phase("replay");
  warn_of_skew(context);
  diagnose_completeness(context, diagnostics);
  list_unjudged(context, all_stages);
  std::ranges::stable_sort(diagnosis.answers, std::greater(), &Answer::cost);
  std::ranges::stable_sort(diagnosis.findings, std::greater(), &Finding::worth);
  return diagnosis;
}

}  // namespace rlinsight
