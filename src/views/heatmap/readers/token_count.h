#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "../expert_calls.h"
#include "rlinsight/base/error.h"

namespace rlinsight::experts {

// Counts may be stored as floats, as torch.histc returns them. Throws Error with the cause.
inline std::int64_t token_count(double value) {
  if (!(value >= 0 && value <= static_cast<double>(kLargestLoad)) || value != std::floor(value))
    throw Error(fmt::format("it holds {}, which is no number of tokens", value));
  return static_cast<std::int64_t>(value);
}

}  // namespace rlinsight::experts
