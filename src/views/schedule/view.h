#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_schedule_view();

}  // namespace rlinsight
