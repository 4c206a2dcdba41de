#pragma once

#include <optional>

#include "baseline/comparison.h"
#include "diagnosis/diagnosis.h"
#include "timeline.h"

namespace rlinsight {

// All that the view has worked out. Its outputs draw this, and decide nothing.
struct TimelineResult {
  Timeline timeline;
  Diagnosis diagnosis;
  std::optional<Comparison> comparison;
};

}  // namespace rlinsight
