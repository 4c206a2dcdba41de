#pragma once

#include "timeline.h"

namespace rlinsight {

// How the time of each step divides among its stages. Every span must have its step.
std::vector<Step> summarise_steps(const std::vector<Span>& spans, const std::vector<Capture>& captures);

}  // namespace rlinsight
