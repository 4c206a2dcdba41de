#pragma once

#include "program_writer.h"

namespace rlinsight::sim {

// What a rank of a transformer does in a stage that the driver starts at `start`.
Program write_program(const Turn& turn, Nanos start);

}  // namespace rlinsight::sim
