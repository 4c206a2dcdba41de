#include "views.h"

namespace rlinsight {

std::optional<NothingToShow> analyse_precision(const ViewInput& /*input*/, Report& /*report*/) {
  return NothingToShow{"the precision view is not built yet."};
}

std::vector<Output> precision_outputs(const Config& /*config*/, const Report& /*report*/) { return {}; }

}  // namespace rlinsight
