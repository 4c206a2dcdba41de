#include "views.h"

namespace rlinsight {

std::optional<NothingToShow> analyse_schedule(const ViewInput& /*input*/, Report& /*report*/) {
  return NothingToShow{"the schedule view is not built yet."};
}

std::vector<Output> schedule_outputs(const Config& /*config*/, const Report& /*report*/) { return {}; }

}  // namespace rlinsight
