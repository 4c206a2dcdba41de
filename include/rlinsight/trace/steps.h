#pragma once

#include <cstdint>
#include <optional>
#include <string>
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
  std::string label;  // "driver", "replica 2 rank 0", "rank 5"
};

// A span, as far as its step depends on it.
struct StageSpan {
  std::optional<std::uint32_t> stage;  // equal for equal stages; none for a driver's step range
  std::optional<std::int64_t> step;    // as a file or folder name gives it
  std::uint32_t worker = 0;
  Interval time;
};

// Gives every span a step. They must be sorted by start.
void assign_steps(std::vector<StageSpan>& spans, const std::vector<Worker>& workers);

}  // namespace rlinsight
