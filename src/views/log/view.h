#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_log_view();

}  // namespace rlinsight
