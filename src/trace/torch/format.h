#pragma once

#include "rlinsight/trace/format.h"

namespace rlinsight {

TraceFormat torch_format();

Trace parse_torch(const InputFile& file, const ParseOptions& options);

}  // namespace rlinsight
