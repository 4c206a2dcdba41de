#pragma once

#include <span>

#include "rlinsight/report/view.h"

namespace rlinsight {

// Throws Error if the report could not be written there.
OutputPlace output_place(const Config& config);

// Writes the views' outputs and the summaries, all of them or none, and then prints the summary for the
// terminal. Throws Error.
void write_outputs(const ViewInput& input, std::span<const ViewResult> views, const Report& report);

}  // namespace rlinsight
