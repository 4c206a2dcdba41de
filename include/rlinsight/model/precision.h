#pragma once

namespace rlinsight {

struct Precision {};

}  // namespace rlinsight
