#pragma once

#include <optional>

#include "expert_calls.h"

namespace rlinsight::experts {

struct Layering {
  ExpertBand band;                             // with the layers of the forward passes, but no figures
  std::optional<std::size_t> calls_per_layer;  // what the data suggests
  bool backward_unknown = false;               // some layers may be backward calls
};

// The dump's lists must be counts.
Layering form_layers(const GmmDump& dump, std::size_t gmm_per_layer);

}  // namespace rlinsight::experts
