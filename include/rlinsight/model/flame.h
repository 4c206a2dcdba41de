#pragma once

namespace rlinsight {

struct Flame {};

}  // namespace rlinsight
