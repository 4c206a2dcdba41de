#pragma once

#include "rlinsight/trace/format.h"

namespace rlinsight {

TraceFormat nsight_format();

Trace parse_nsight(const InputFile& file, const ParseOptions& options);

}  // namespace rlinsight
