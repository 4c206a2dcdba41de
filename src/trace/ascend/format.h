#pragma once

#include "rlinsight/trace/format.h"

namespace rlinsight {

TraceFormat ascend_format();

Trace parse_ascend(const InputFile& file, const ParseOptions& options);

}  // namespace rlinsight
