#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

View make_flame_view();

}  // namespace rlinsight
