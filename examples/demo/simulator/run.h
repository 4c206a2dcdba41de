#pragma once

#include <vector>

#include "engine.h"
#include "job.h"
#include "program.h"

// A seeded simulator of training jobs: hosts, streams and collectives. It shares no code with the analysis,
// which it is the truth for.
namespace rlinsight::sim {

inline constexpr Nanos kJobStart = 1'767'605'400 * kSecond;  // 2026-01-05 09:30:00 UTC

// One stage of one step, on a clock that all ranks share.
struct StageRun {
  int step = 0;
  Interval time;               // from the first rank's start to the last rank's end
  std::vector<Program> ranks;  // with their times
  std::vector<Call> calls;

  [[nodiscard]] const Action& action(Call::Part part) const {
    return ranks[static_cast<std::size_t>(part.rank)].actions[part.action];
  }
};

struct Run {
  std::vector<StageRun> stages;  // in order of time
  std::vector<Interval> steps;   // each from its first stage to its last, without the meetings

  [[nodiscard]] Nanos step_time() const;  // summed over the steps
  // How long each rank stood in collectives before their last member came.
  [[nodiscard]] std::vector<Nanos> waiting() const;
};

Run simulate(const Job& job);

// For a caller with a schedule of its own. `stage` is an index into the job's, and steps count from 1.
StageRun simulate_stage(const Job& job, Engine& engine, int step, int stage, Nanos start);

}  // namespace rlinsight::sim
