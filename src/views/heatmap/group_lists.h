#pragma once

#include <optional>
#include <vector>

#include "expert_calls.h"
#include "rlinsight/base/diagnostics.h"

namespace rlinsight::experts {

// Gives every call a type, and leaves each dump with distinct lists of counts. A call whose values cannot be
// of its type loses its list. Returns how the lists were read.
std::vector<GroupListReading> convert_to_counts(std::vector<GmmDump>& dumps,
                                                std::optional<GroupListType> chosen,
                                                Diagnostics& diagnostics);

}  // namespace rlinsight::experts
