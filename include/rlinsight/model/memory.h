#pragma once

namespace rlinsight {

struct Memory {};

}  // namespace rlinsight
