#pragma once

#include <optional>
#include <string_view>

#include "rlinsight/trace/collective.h"

namespace rlinsight {

// By the name of a call: "_allgather_base", "gloo:all_gather", "ncclAllGather" or "hcom_allGather".
CollectiveKind kind_of_call(std::string_view name);

// By the name of a kernel that is known to communicate. RCCL's "ncclDevKernel_Generic" does not tell.
CollectiveKind kind_of_collective_kernel(std::string_view name);

// Fills the buffers from the one size that NCCL and HCCL record, which is a rank's own part: the input of an
// all-gather, and the output of a reduce-scatter. The call's kind must be set.
void set_size_per_rank(CollectiveCall& call, std::optional<std::int64_t> bytes);

}  // namespace rlinsight
