#pragma once

#include <vector>

#include "views.h"

namespace rlinsight {

// Writes the views' outputs and the summaries, all of them or none, and then prints the summary for the
// terminal. Throws Error.
void write_outputs(const ViewInput& input, const std::vector<const View*>& views, const Report& report);

}  // namespace rlinsight
