#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

// For View::has_files.
bool has_heatmap_files(const ViewInput& input);

}  // namespace rlinsight
