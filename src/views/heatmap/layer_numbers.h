#pragma once

#include <optional>
#include <vector>

#include "layers.h"

// Which layer each routing of a dump belongs to. A dump holds one routing for each layer and micro-batch.
namespace rlinsight::experts {

struct LayerNumbers {
  std::vector<std::uint32_t> of_routing;
  LayerSource source = LayerSource::Guess;
};

// From the dump itself, or else from `layers`, the user's count. A guess makes each routing a layer.
LayerNumbers number_layers(const GmmDump& dump, const Layering& layering, std::optional<std::size_t> layers);

// The numbers of one micro-batch, if every micro-batch repeats them. Otherwise empty.
std::vector<std::uint32_t> one_pass_of(const LayerNumbers& numbers);
std::vector<std::uint32_t> repeated(const std::vector<std::uint32_t>& pass, std::size_t routings);

// Whether the routings are too few to be several passes through several layers, and do not look like
// micro-batches of a single one.
bool must_be_one_pass(const std::vector<Routing>& routings);

}  // namespace rlinsight::experts
