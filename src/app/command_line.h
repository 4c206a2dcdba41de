#pragma once

#include "rlinsight/base/error.h"

namespace rlinsight {

// The whole program. Reports every failure on standard error, and throws nothing.
ExitCode run_command_line(int argc, char** argv);

}  // namespace rlinsight
