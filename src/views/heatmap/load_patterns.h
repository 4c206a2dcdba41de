#pragma once

#include <optional>
#include <vector>

#include "layers.h"

// The number of layers, where the loads themselves show that micro-batches repeat them. Neither finds a
// single layer, or a single micro-batch.
namespace rlinsight::experts {

// Every layer routes all of a micro-batch's tokens, and micro-batches of sequences differ in length.
std::optional<std::size_t> layers_by_tokens(const std::vector<Routing>& routings);

// A router prefers the same experts in every micro-batch, and other layers' routers prefer others.
std::optional<std::size_t> layers_by_loads(const std::vector<Routing>& routings);

}  // namespace rlinsight::experts
