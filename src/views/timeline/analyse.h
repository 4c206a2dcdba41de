#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

std::unique_ptr<Analysis> start_timeline(const ViewInput& input);

}  // namespace rlinsight
