#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

ViewOutcome analyse_precision(const ViewInput& input, Report& report);

}  // namespace rlinsight
