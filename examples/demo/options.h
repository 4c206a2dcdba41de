#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simulator/random.h"

namespace rlinsight::demo {

using sim::Random;

inline constexpr int kMostStages = 6;

struct Options {
  std::uint64_t seed = 1;
  int ranks = 8;
  int replicas = 4;
  int replica_ranks = 2;
  int steps = 3;
  int stages = 3;      // of training; rollout comes on top
  int kernels = 300;   // about this many device events in a span
  int slow_rank = -1;  // negative: the seed chooses
  bool healthy = false;
  int tensor = 1;
  int pipeline = 1;
  int expert = 1;
  bool ddp = false;
  bool fused_sends = false;
  std::vector<std::string> faults;  // KIND or KIND:RANK
  int fault_from = 1;               // the first step that has the faults
  std::vector<int> profile_steps;   // job
  bool device_only = false;         // no host operators, runtime calls or flows
  bool text = false;                // mstx: trace_view.json for training ranks too
  int experts = 64;                 // gmm
  int layers = 12;                  // gmm
  int group_list_type = 1;          // gmm: 0 is cumulative sums, 1 counts and 2 pairs
};

}  // namespace rlinsight::demo
