#pragma once

#include "memory.h"

namespace rlinsight::device_memory {

// Fills in who holds the memory at the peak, at the first refusal and at the end. The capture has its curve
// and its peak, and all its blocks, by start.
void find_holders(MemoryCapture& capture);

}  // namespace rlinsight::device_memory
