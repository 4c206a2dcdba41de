#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight::log_view {

ViewOutcome analyse_logs(const ViewInput& input, Report& report);

}  // namespace rlinsight::log_view
