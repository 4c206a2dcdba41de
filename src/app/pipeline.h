#pragma once

#include "rlinsight/base/error.h"
#include "rlinsight/config/config.h"

namespace rlinsight {

// Reads the input, runs the views and writes the outputs. Throws Error when there is nothing to write.
ExitCode run_pipeline(const Config& config);

}  // namespace rlinsight
