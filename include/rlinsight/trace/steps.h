#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/time.h"

// Which training step each stage of a run belongs to.
namespace rlinsight {

enum class Pool : std::uint8_t { Driver, Rollout, Trainer };

// A rank of a rollout replica, a training rank, or a process that has no rank.
struct Worker {
  Pool pool = Pool::Trainer;
  std::optional<std::int64_t> replica;
  std::optional<std::int64_t> rank;
  std::string label;  // "driver", "replica 2 rank 0", "rank 5", "critic rank 5"
  std::string group;  // set only where a rank number is in several worker groups
};

// verl's train_batch and the like run many times in a row within one step.
bool runs_per_batch(std::string_view role);
// Validation, checkpoints and the driver's other chores.
bool runs_between_steps(std::string_view role);

// A span, as far as its step depends on it.
struct StageSpan {
  std::optional<std::uint32_t> stage;  // equal for equal stages; none for a driver's step range
  std::optional<std::int64_t> step;    // as its capture gives it
  std::uint32_t worker = 0;
  Interval time;
  // False where a repetition of its stage proves no new step: a further batch, or within one ProfilerStep.
  bool may_open_step = true;
  bool is_between_steps = false;
};

// Gives every span its step, but for those that run between steps. They must be sorted by start.
void assign_steps(std::vector<StageSpan>& spans, const std::vector<Worker>& workers);

}  // namespace rlinsight
