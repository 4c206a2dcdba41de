#pragma once

#include <optional>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/model/timeline.h"

namespace rlinsight {

// Everything a run found. Outputs draw it and compute nothing of their own, so they cannot disagree.
struct Report {
  Diagnostics diagnostics;  // losses first
  std::optional<Timeline> timeline;
};

}  // namespace rlinsight
