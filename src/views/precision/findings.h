#pragma once

#include <array>

#include "rlinsight/report/finding.h"

// What the precision view can find. docs/precision.md has the rules.
namespace rlinsight::finding_kinds {

inline constexpr FindingKind kPrecision{"precision"};

inline constexpr std::array kOfPrecision{&kPrecision};

}  // namespace rlinsight::finding_kinds
