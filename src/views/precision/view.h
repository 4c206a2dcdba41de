#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_precision_view();

}  // namespace rlinsight
