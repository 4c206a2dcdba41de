#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "options.h"
#include "script.h"

// The plan of a synthetic job of verl's default trainer (V1): which stage runs when. In each step the rollout
// replicas generate, then all training ranks go through the training stages together.
namespace rlinsight::demo {

inline constexpr Nanos kJobStart = 1'767'605'400 * kSecond;  // 2026-01-05 09:30:00 UTC
inline constexpr int kMostStages = 6;

// How long a rank's kernels take, in percent of the script's lengths.
inline constexpr int kSlowestHealthyPace = 102;
inline constexpr int kSlowPace = 140;
// How long the tail replica generates, in percent of what the others take.
inline constexpr int kTailLength = 160;

struct Range {
  std::string name;
  Interval time;
};

// One stage of one group of ranks.
struct Phase {
  std::string_view stage;
  Interval time;
  Script script;
  std::vector<Nanos> latest_ends;  // of each beat on the slowest rank, which is when a collective ends on all
};

struct StepPlan {
  int number = 0;
  std::vector<Phase> rollouts;  // one per replica
  std::vector<Phase> training;
  std::vector<Range> driver;  // the driver's timers, "step" first
};

struct Job {
  Options options;
  std::optional<int> slow_rank;
  std::optional<int> tail_replica;
  std::vector<StepPlan> steps;
};

Job plan_job(const Options& options);

}  // namespace rlinsight::demo
