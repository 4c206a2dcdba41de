#include "kinds.h"

namespace rlinsight::demo {

void write_schedule_demo(const Options& /*options*/, const std::filesystem::path& /*folder*/) {}

}  // namespace rlinsight::demo
