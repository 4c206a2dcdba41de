#include "views.h"

namespace rlinsight {

std::optional<NothingToShow> analyse_heatmap(const ViewInput& /*input*/, Report& /*report*/) {
  return NothingToShow{"the heatmap view is not built yet."};
}

std::vector<Output> heatmap_outputs(const Config& /*config*/, const Report& /*report*/) { return {}; }

}  // namespace rlinsight
