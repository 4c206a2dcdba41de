#pragma once

#include <string_view>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Whether a GPU kernel communicates or computes, by its name.
WorkKind kind_of_kernel(std::string_view name);

}  // namespace rlinsight
