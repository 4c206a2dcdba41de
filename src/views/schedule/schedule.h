#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"
#include "simulator/simulation.h"

// Pipeline-parallel schedules, measured or simulated, and their bubbles.
namespace rlinsight {

// A backward includes the weight gradient in a run that has no WeightGradient ops.
enum class PipelineOpKind : std::uint8_t { Forward, Backward, WeightGradient };

inline constexpr std::int32_t kUnknownMicroBatch = -1;

// One box. A fused forward and backward is two ops with the same interval.
struct PipelineOp {
  Nanos start = 0;  // from the rank's own start of the iteration: measured ranks share no clock
  Nanos end = 0;
  std::int32_t micro_batch = kUnknownMicroBatch;  // from 0
  std::uint16_t chunk = 0;                        // from 0, below ScheduleRun::chunks
  PipelineOpKind kind = PipelineOpKind::Forward;

  friend bool operator==(const PipelineOp&, const PipelineOp&) = default;
};

// A rank's idle time within the iteration's time. The three parts add up to the whole. In an iteration
// without backward ops, warm-up ends with the start of the first forward.
struct Bubble {
  Nanos warm_up = 0;    // before the rank's first backward starts
  Nanos steady = 0;     // from there until its last forward ends
  Nanos cool_down = 0;  // after that, until the iteration ends

  [[nodiscard]] Nanos total() const { return warm_up + steady + cool_down; }
};

// What one rank did in one iteration.
struct PipelineRank {
  std::uint32_t rank = 0;
  Nanos total = 0;                  // until its schedule returned
  std::optional<double> memory;     // its peak, in the run's unit
  std::vector<double> activations;  // what a forward of each chunk holds; only when simulated from YAML
  std::vector<PipelineOp> ops;      // by start

  // Figures. Times are lengths of interval unions.
  Nanos forward = 0;
  Nanos backward = 0;
  Nanos weight_gradient = 0;
  Nanos busy = 0;
  Interval steady_state;  // warm-up ends at its start, and cool-down begins at its end; it may be empty
  Bubble bubble;
  double bubble_pct = 0;  // of the iteration's time
};

struct PipelineIteration {
  std::int64_t number = 0;          // as in the dump; 0 when simulated
  std::vector<PipelineRank> ranks;  // by rank, never empty; ranks that are missing or not chosen are absent

  Nanos time = 0;              // the largest total of any rank, chosen or not
  Bubble mean_bubble;          // over the ranks
  double mean_bubble_pct = 0;  // likewise
  std::optional<double> peak_memory;
  std::uint32_t busiest_rank = 0;  // of all ranks, chosen or not
  bool forward_only = false;       // an evaluation, which is typical only in a run that has nothing else
  bool slow = false;               // clearly slower than is usual in the run, as the first one mostly is
};

enum class RunOrigin : std::uint8_t {
  Measured,
  Simulated,  // from a YAML file, or a dump that a simulator wrote
};

enum class MemoryUnit : std::uint8_t {
  Gibibytes,     // the allocator's reserved peak since the job began
  MicroBatches,  // activations held; all chunks of one micro-batch on one rank make 1
  Given,         // activations held, in the unit of the `activation` values in the YAML file
};

// What findings say of a run. It is taken over all ranks that were read, and never from a slow iteration,
// whichever of them are shown.
struct SteadyFigures {
  std::vector<std::int64_t> iterations;  // those that are not slow; with none, the rest says nothing
  std::uint32_t ranks = 0;
  Nanos time = 0;  // of a typical one, as are the bubbles
  Bubble mean_bubble;
  double mean_bubble_pct = 0;
  std::uint32_t busiest_rank = 0;  // by median busy time over the iterations
  Nanos excess = 0;                // how much longer it works than the median rank
  double excess_pct = 0;
};

struct ScheduleRun {
  std::string name;      // the dump's folder or the YAML entry; unique among the runs
  std::string source;    // the folder or YAML file, relative to input.path
  std::string schedule;  // its short name, such as "1f1b"; empty if unknown
  RunOrigin origin = RunOrigin::Measured;
  MemoryUnit memory_unit = MemoryUnit::Gibibytes;
  std::uint32_t stages = 0;  // pp_size: the rows to draw
  std::uint32_t chunks = 1;  // per rank
  std::uint32_t micro_batches = 0;
  bool labels_inferred = false;  // the dump names no micro-batch for some ops, so their order labels them
  std::vector<std::uint32_t> missing_ranks;   // lost; ranks that input.rank_list leaves out are not listed
  std::vector<PipelineIteration> iterations;  // by number; never empty

  // The iteration of median time (the faster of two), as an index. It stands for the run in comparisons.
  std::uint32_t typical = 0;
  SteadyFigures steady;
  // The typical time over that of Schedule::runs[Schedule::fastest]; 1 for that run. None if the two differ
  // in origin, stages or micro-batches, so that their times say nothing about each other.
  std::optional<double> relative_time;
  std::optional<WhatIf> what_if;  // only for a measured run

  [[nodiscard]] const PipelineIteration& typical_iteration() const { return iterations[typical]; }
  // Half of the ranks or fewer do not tell what the median rank does.
  [[nodiscard]] bool knows_busiest_rank() const {
    return !steady.iterations.empty() && 2 * steady.ranks > stages;
  }
};

struct Schedule {
  std::vector<ScheduleRun> runs;   // dumps by path, then YAML entries in their order; never empty
  std::uint32_t fastest = 0;       // by typical time, among the runs that compare with the first
  bool iterations_chosen = false;  // by schedule.parser.iterations, so the user expects to see them all
  bool synthetic = false;          // made by rlinsight-demo
  std::string title;               // the name of the input
};

}  // namespace rlinsight
