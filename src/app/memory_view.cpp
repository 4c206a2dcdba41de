#include "views.h"

namespace rlinsight {

std::optional<NothingToShow> analyse_memory(const ViewInput& /*input*/, Report& /*report*/) {
  return NothingToShow{"the memory view is not built yet."};
}

std::vector<Output> memory_outputs(const Config& /*config*/, const Report& /*report*/) { return {}; }

}  // namespace rlinsight
