#include "kinds.h"

namespace rlinsight::demo {

void write_flame_demo(const Options& /*options*/, const std::filesystem::path& /*folder*/) {}

}  // namespace rlinsight::demo
