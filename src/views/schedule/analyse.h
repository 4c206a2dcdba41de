#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

ViewOutcome analyse_schedule(const ViewInput& input, Report& report);

}  // namespace rlinsight
