#pragma once

#include <array>

#include "rlinsight/report/finding.h"

// What the memory view can find. docs/memory.md has the rules.
namespace rlinsight::finding_kinds {

inline constexpr FindingKind kMemory{"memory"};

inline constexpr std::array kOfMemory{&kMemory};

}  // namespace rlinsight::finding_kinds
