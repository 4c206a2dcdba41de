#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_timeline_view();

}  // namespace rlinsight
