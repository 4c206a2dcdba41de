#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight {

// What one micro-batch costs in one chunk of one rank.
struct ChunkCost {
  Nanos forward = 0;
  Nanos backward = 0;  // the input gradient only
  Nanos wgrad = 0;
  // Held from the forward until the weight gradient. Unset, it is 1 / vpp_size, so memory counts
  // micro-batches.
  std::optional<double> activation;
};

// What steers the zero-bubble search. These choose the order of the ops, and never their times.
struct SearchOptions {
  // cost_f, cost_b and cost_w: one value for all ranks, or one a rank; empty if not given.
  std::vector<Nanos> forward;
  std::vector<Nanos> backward;
  std::vector<Nanos> wgrad;
  std::optional<Nanos> communication;  // cost_comm
  std::vector<double> max_memory;  // max_mem, in micro-batches and given like the costs; empty is no bound
};

struct SimulationRequest {
  std::string schedule;  // a short name, or Primus's class with or without its module path
  std::int64_t pp_size = 0;
  std::optional<std::int64_t> vpp_size;  // unset takes the schedule's usual number of chunks
  std::int64_t micro_batches = 0;

  // For one micro-batch on one rank, shared evenly among the rank's chunks.
  Nanos forward = 0;
  Nanos backward = 0;  // the input gradient only
  Nanos wgrad = 0;
  // chunk_time_ms[rank][chunk]. It replaces the three times unless it is empty.
  std::vector<std::vector<ChunkCost>> chunk_costs;
  Nanos communication = 0;  // from the end of an op until another rank can use its result

  std::string memory_config;  // "half" or "min", for Primus's ScheduleZBVGreedy
  bool combined_forward_backward = false;
  bool offload = false;
  SearchOptions search;
};

// One schedule, simulated with the op times of a measured run.
struct WhatIfCandidate {
  std::string name;      // unique among the candidates: "zb-search-mem8"
  std::string schedule;  // its short name; empty for a measured order that is no known schedule
  std::string title;     // "Interleaved 1F1B"
  std::int64_t vpp_size = 1;
  bool measured = false;  // the schedule that the run used
  std::string refusal;    // why it does not apply; the figures below are then zero

  Nanos time = 0;
  double change_pct = 0;             // in time, against the simulation of the measured schedule
  double bubble_pct = 0;             // the mean over ranks
  double activation_memory = 0;      // the peak of the fullest rank, in micro-batches held
  std::optional<double> memory_gib;  // the predicted peak, if the run's memory follows its activations
  bool best_for_memory = false;    // no other candidate is as good in both time and memory, and better in one
  bool ties_with_fastest = false;  // within WhatIf::tie_pct of it; also true of the fastest itself
  bool ties_with_measured = false;  // likewise
  bool checked = false;             // predictions for this schedule have been compared with a measured run

  SimulationRequest request;  // simulate() draws the candidate from this, if it has a schedule
};

struct WhatIf {
  std::string refusal;  // why the run allows no what-if; all else is then empty

  std::string measured_schedule;  // the short name of the schedule whose op order the run has, or empty
  std::vector<std::int64_t> iterations;  // those that gave the op times
  Nanos measured_time = 0;               // their median
  Nanos simulated_time = 0;              // of the measured op order, with the op times below
  double error_pct = 0;                  // 100 * (simulated - measured) / measured
  double tie_pct = 0;                    // times that differ by less than this cannot be told apart

  std::vector<std::vector<ChunkCost>> costs;  // [rank][chunk]
  Nanos communication = 0;
  std::optional<double> gib_per_micro_batch;

  std::vector<WhatIfCandidate> candidates;  // fastest first, then those that do not apply
  std::vector<std::string> assumptions;     // sentences
};

}  // namespace rlinsight
