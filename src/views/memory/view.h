#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_memory_view();

}  // namespace rlinsight
