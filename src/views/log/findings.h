#pragma once

#include <array>

#include "rlinsight/report/finding.h"

// What the log view can find. docs/log.md has the rules.
namespace rlinsight::log_view {

inline constexpr FindingKind kSlowdown{"slowdown"};
inline constexpr FindingKind kSlowStep{"slow_step"};
inline constexpr FindingKind kLargeStage{"large_stage"};
inline constexpr FindingKind kMemoryGrowth{"memory"};
inline constexpr FindingKind kCrash{"crash"};
inline constexpr FindingKind kRegression{"regression"};

inline constexpr std::array kFindingKinds{&kSlowdown,     &kSlowStep, &kLargeStage,
                                          &kMemoryGrowth, &kCrash,    &kRegression};

}  // namespace rlinsight::log_view
