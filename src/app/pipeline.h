#pragma once

#include "rlinsight/base/error.h"
#include "rlinsight/cluster/network.h"
#include "rlinsight/config/config.h"

namespace rlinsight {

// Reads the input, runs the views and writes the outputs. Throws Error when there is nothing to write.
// `network` is null in a process that is alone.
ExitCode run_pipeline(const Config& config, Network* network);

}  // namespace rlinsight
