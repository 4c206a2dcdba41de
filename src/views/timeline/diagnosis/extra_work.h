#pragma once

#include <string_view>
#include <vector>

#include "late_ranks.h"

namespace rlinsight {

// How the extra time of the late ranks divides, in nanoseconds.
struct ExtraWork {
  double peer = 0;  // all of the peer's time
  double extra = 0;
  double own_calls = 0;  // these two are counts
  double peer_calls = 0;
  double by_calls = 0;
  double by_shapes = 0;
  double by_data = 0;  // in operators whose work depends on more than their shapes
  std::string_view data_operator;
  double in_experts = 0;
  double unlike = 0;  // all time of the operators whose calls or shapes differ, or are not known
  // Of the other operators that have shapes: their time, and what the peer would take for the same shapes.
  double sized = 0;
  double sized_at_peer = 0;
  double steady_peer = 0;  // the peer's time in those others, with shapes or not
};

// Sets the operators of the late ranks against those of a sound peer in the same steps.
ExtraWork extra_work_of(const Timeline& timeline, const std::vector<LateStep>& steps);

bool is_expert_operator(std::string_view name);

}  // namespace rlinsight
