#pragma once

namespace rlinsight {

struct Schedule {};

}  // namespace rlinsight
