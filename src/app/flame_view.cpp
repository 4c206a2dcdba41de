#include "views.h"

namespace rlinsight {

std::optional<NothingToShow> analyse_flame(const ViewInput& /*input*/, Report& /*report*/) {
  return NothingToShow{"the flame view is not built yet."};
}

std::vector<Output> flame_outputs(const Config& /*config*/, const Report& /*report*/) { return {}; }

}  // namespace rlinsight
