#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_heatmap_view();

}  // namespace rlinsight
