#pragma once

#include <map>
#include <vector>

#include "diagnosis.h"
#include "rlinsight/base/diagnostics.h"
#include "stage_runs.h"

// One function per question. Each adds its answer, its findings and its part of the diagnosis.
namespace rlinsight {

struct DiagnosisContext {
  const Timeline& timeline;
  std::vector<StageRun> stage_runs;
  Diagnosis& diagnosis;

  // By worker: how far its clock is ahead of its peers'. 0 unless the collectives show otherwise.
  std::vector<Nanos> clock_offsets;
  std::uint64_t clocks_compared = 0;
  // By stage: waiting that a straggler or a long tail causes. It is not reported again as a bottleneck.
  std::map<std::uint32_t, Nanos> explained_comm;
  std::map<std::uint32_t, Nanos> explained_idle;

  // The span's time on the clock of its worker's peers.
  [[nodiscard]] Interval aligned(const Span& span) const {
    return span.time.shifted(-clock_offsets[span.worker]);
  }
  [[nodiscard]] Nanos time_of_steps() const;
};

void find_clock_skew(DiagnosisContext& context);
void diagnose_stragglers(DiagnosisContext& context);
void diagnose_rollout_tail(DiagnosisContext& context);
void diagnose_step_time(DiagnosisContext& context, bool all_stages);
void diagnose_pools(DiagnosisContext& context, bool all_stages);
void diagnose_bottlenecks(DiagnosisContext& context);
void diagnose_completeness(DiagnosisContext& context, const Diagnostics& diagnostics);

void fill_worker_table(DiagnosisContext& context);
void list_unjudged(DiagnosisContext& context, bool all_stages);

// The answer about the time of steps, if their captures seem to be of different runs.
std::optional<std::string> unrelated_captures(const Timeline& timeline);

// A stage in a sentence. A plain job's only stage is "the step", or without steps, "the capture".
std::string stage_words(const Timeline& timeline, std::uint32_t stage);

// "in all 3 steps", "in step 4, 1 of 3", "in 2 of 5 steps".
std::string in_steps(std::vector<std::int64_t> steps, std::size_t of);

}  // namespace rlinsight
