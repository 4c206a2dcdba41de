#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

// For View::has_files.
bool has_flame_files(const ViewInput& input);

}  // namespace rlinsight
