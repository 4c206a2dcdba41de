#pragma once

#include "graph.h"
#include "pipeline_signs.h"

namespace rlinsight {

// Joins the lanes' arrivals into calls: by id, else by group and order, else by their ends alone.
Graph match_calls(const Timeline& timeline, const std::vector<PipelineSigns>& signs);

}  // namespace rlinsight
