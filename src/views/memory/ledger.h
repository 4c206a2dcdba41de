#pragma once

#include "memory.h"

namespace rlinsight::device_memory {

// For a capture that has its spans, and still has all its blocks and levels.
SiteLedger ledger_of(const MemoryCapture& capture);

}  // namespace rlinsight::device_memory
