#pragma once

#include <optional>
#include <vector>

#include "../diagnosis/communication.h"
#include "graph.h"
#include "pipeline_signs.h"

// How the ranks of a run divide its work.
namespace rlinsight {

struct PipelinePlace {
  std::uint32_t stage = 0;  // equal for the ranks of one stage, and in the stages' order
  // Then `stage` is its number, of so many. Otherwise stages in between may be missing.
  std::optional<std::uint32_t> depth;
};

struct Layout {
  std::vector<std::optional<PipelinePlace>> places;  // by worker; none outside a pipeline
  std::vector<GroupRole> roles;                      // by group of the graph
  ParallelSizes sizes;                               // of the job with the most training ranks

  [[nodiscard]] std::optional<std::uint32_t> stage_of(std::uint32_t worker) const {
    return places[worker] ? std::optional(places[worker]->stage) : std::nullopt;
  }
};

// By the name that Megatron, torch's device mesh, MindSpeed or vLLM gives it.
GroupRole role_in_description(std::string_view description);

std::vector<std::optional<PipelinePlace>> pipeline_places(const Timeline& timeline, const Graph& graph,
                                                          const std::vector<PipelineSigns>& signs);

Layout layout_of(const Timeline& timeline, const Graph& graph, const std::vector<PipelineSigns>& signs);

}  // namespace rlinsight
