#include "kinds.h"

namespace rlinsight::demo {

void write_heatmap_demo(const Options& /*options*/, const std::filesystem::path& /*folder*/) {}

}  // namespace rlinsight::demo
