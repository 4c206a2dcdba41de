#pragma once

namespace rlinsight {

struct Heatmap {};

}  // namespace rlinsight
