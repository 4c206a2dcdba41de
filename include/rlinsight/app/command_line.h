#pragma once

#include "rlinsight/base/error.h"
#include "rlinsight/cluster/network.h"

namespace rlinsight {

// The whole program. Reports every failure on standard error, and throws nothing. With a network,
// process 0 runs the pipeline and the others serve it.
ExitCode run_command_line(int argc, char** argv, Network* network = nullptr);

}  // namespace rlinsight
