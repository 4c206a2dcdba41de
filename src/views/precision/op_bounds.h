#pragma once

#include "op_dump.h"

namespace rlinsight::precision {

// Whether the op's inputs are so small that its arithmetic cannot give NaN or infinity, as in 0 * 5. False
// for an op whose arithmetic is not known here.
bool must_be_finite(const RecordedOp& op, const NamePool& names);

}  // namespace rlinsight::precision
