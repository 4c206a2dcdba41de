#pragma once

#include <vector>

#include "rlinsight/report/view.h"

namespace rlinsight {

// In the order of the report.
const std::vector<View>& all_views();

// Those that the user named, or else all.
std::vector<const View*> chosen_views(const Config& config);

}  // namespace rlinsight
