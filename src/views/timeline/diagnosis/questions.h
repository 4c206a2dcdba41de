#pragma once

#include <map>
#include <set>
#include <vector>

#include "../graph/origins.h"
#include "diagnosis.h"
#include "rlinsight/base/diagnostics.h"
#include "span_calls.h"
#include "stage_runs.h"

// One function per question. Each adds its answer, its findings and its part of the diagnosis.
namespace rlinsight {

// The groups of workers that should take equally long in one run of a stage: see peers.h.
struct StagePeers {
  std::vector<std::vector<const WorkerRun*>> all;
  std::vector<std::vector<const WorkerRun*>> compared;
};

struct DiagnosisContext {
  const Timeline& timeline;
  std::vector<StageRun> stage_runs;
  Diagnosis& diagnosis;

  Graph graph;
  Layout layout;
  Origins origins;
  std::vector<SpanCalls> span_calls;
  std::vector<StagePeers> peers;  // by stage run

  // By worker: how far its clock is ahead of its peers'. 0 unless the collectives show otherwise.
  std::vector<Nanos> clock_offsets;
  std::uint64_t clocks_compared = 0;
  bool clocks_are_apart = false;  // some ranks of one job were compared only within their groups
  // The stages that have like calls in two groups, and those that have two pipeline stages.
  std::set<std::uint32_t> links_compared;
  std::set<std::uint32_t> pipelines_compared;
  // By stage: time that another finding explains. It is not reported again as a bottleneck.
  std::map<std::uint32_t, Nanos> explained_wait;
  std::map<std::uint32_t, Nanos> explained_transfer;
  std::map<std::uint32_t, Nanos> explained_idle;

  // The span's time on the clock of its worker's peers.
  [[nodiscard]] Interval aligned(const Span& span) const {
    return span.time.shifted(-clock_offsets[span.worker]);
  }
  [[nodiscard]] std::size_t index_of(const Span& span) const {
    return static_cast<std::size_t>(&span - timeline.spans.data());
  }
  [[nodiscard]] Nanos time_of_steps() const;
};

void find_peers(DiagnosisContext& context);
void summarise_communication(DiagnosisContext& context);
void find_clock_skew(DiagnosisContext& context);
// Adds a sentence to the answers whose times an offset has widened.
void warn_of_skew(DiagnosisContext& context);
void find_late_ranks(DiagnosisContext& context);
void find_heavy_pipeline_stages(DiagnosisContext& context);
void find_slow_links(DiagnosisContext& context);
void find_exposed_communication(DiagnosisContext& context);
void answer_about_ranks(DiagnosisContext& context);
void diagnose_rollout_tail(DiagnosisContext& context);
void diagnose_step_time(DiagnosisContext& context, bool all_stages);
void diagnose_pools(DiagnosisContext& context, bool all_stages);
void diagnose_bottlenecks(DiagnosisContext& context);
void diagnose_idle_time(DiagnosisContext& context);  // after the bottlenecks, whose figures it uses
void diagnose_operators(DiagnosisContext& context);  // likewise
void find_slow_operators(DiagnosisContext& context);
void diagnose_completeness(DiagnosisContext& context, const Diagnostics& diagnostics);

void fill_worker_table(DiagnosisContext& context);
void list_unjudged(DiagnosisContext& context, bool all_stages);

// The answer about the time of steps, if their captures seem to be of different runs.
std::optional<std::string> unrelated_captures(const Timeline& timeline);

// A stage in a sentence. A plain job's only stage is "the step", or without steps, "the capture".
std::string stage_words(const Timeline& timeline, std::uint32_t stage);

// "In actor_update, the ranks ...". A plain job has no stage to name: "The ranks ...".
std::string in_stage(const Timeline& timeline, std::string_view stage, const std::string& clause);

// "1.2 s in 3 steps (37% of the stage)".
std::string share_of_stage(const Timeline& timeline, const StageProfile& profile, Nanos cost);

// The cost is `share` of its stage or more, and matters to the steps too.
bool is_bottleneck(Nanos cost, double share, const StageProfile& profile, Nanos time_of_steps);

// "in all 3 steps", "in step 4, 1 of 3", "in 2 of 5 steps".
std::string in_steps(std::vector<std::int64_t> steps, std::size_t of);

// "rank 3", "ranks 4-7", "replica 2 ranks 0-1", "the process with pid 41", "3 workers". They must be sorted.
std::string workers_words(const Timeline& timeline, const std::vector<std::uint32_t>& workers);
std::vector<std::int64_t> ranks_of(const Timeline& timeline, const std::vector<std::uint32_t>& workers);

}  // namespace rlinsight
