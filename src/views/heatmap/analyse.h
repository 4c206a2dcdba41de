#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

ViewOutcome analyse_heatmap(const ViewInput& input, Report& report);

}  // namespace rlinsight
