#pragma once

#include "run_graph.h"

namespace rlinsight::replay {

// A worker's parts that follow each other without a hand-over.
struct Turn {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t previous = kNone;  // its worker's part before it
};

// The turns of all workers at one stage, or between two.
struct Shift {
  std::vector<Turn> turns;
  const Span* span = nullptr;  // one of theirs
  bool is_rollout = false;
  bool is_endless = false;  // a rollout that goes on through several steps of training
  Extent starts;
  Extent ends;
  bool is_awaited = false;

  [[nodiscard]] Interval time() const { return {starts.interval().start, ends.interval().end}; }
  [[nodiscard]] std::optional<std::int64_t> step() const {
    return span != nullptr ? span->step : std::nullopt;
  }
};

// By start. Joins the parts within each turn, and tells the run whether it is asynchronous.
std::vector<Shift> shifts_of(const DiagnosisContext& context, RunGraph& run);

// When the shifts of rollout, or those of training, run.
IntervalSet time_of_shifts(const Timeline& timeline, const std::vector<Shift>& shifts, bool of_rollout);

// Two parts are of one step, and no unrecorded work of their stages lies between them.
bool share_a_step(const Timeline& timeline, const Part& one, const Part& other);

// The part starts a fixed time after its worker's previous one has returned.
void join_to_own(const Timeline& timeline, RunGraph& run, std::uint32_t index, std::uint32_t previous);

}  // namespace rlinsight::replay
