#pragma once

#include "rlinsight/model/timeline.h"

namespace rlinsight {

// Gives every span a step. Spans must be sorted, and have their stage, worker and any label from a file name.
void assign_steps(std::vector<Span>& spans, const std::vector<Worker>& workers);

std::vector<Step> summarise_steps(const std::vector<Span>& spans, const std::vector<Capture>& captures);

}  // namespace rlinsight
