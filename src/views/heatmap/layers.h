#pragma once

#include <optional>

#include "expert_calls.h"

namespace rlinsight::experts {

inline constexpr std::size_t kUsualGmmPerLayer = 3;

// One layer's forward pass over one micro-batch.
struct Routing {
  ExpertLayer layer;      // without figures
  std::size_t first = 0;  // its calls, in GmmDump::calls
  std::size_t last = 0;
};

struct Layering {
  std::vector<Routing> routings;  // in the order in which they ran
  std::uint64_t calls_left_out = 0;
  std::optional<std::size_t> calls_per_layer;  // what the data suggests
  bool overruled = false;                      // another number was used
  bool backward_unknown = false;               // some routings may be backward calls
};

// The dump's lists must be counts. Without `gmm_per_layer`, the calls tell it where they can.
Layering form_layers(const GmmDump& dump, std::optional<std::size_t> gmm_per_layer);

}  // namespace rlinsight::experts
