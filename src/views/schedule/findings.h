#pragma once

#include <array>

#include "rlinsight/report/finding.h"

// What the schedule view can find. docs/schedule.md has the rules.
namespace rlinsight::finding_kinds {

inline constexpr FindingKind kPipelineBubble{"pipeline_bubble"};
inline constexpr FindingKind kPipelineImbalance{"pipeline_imbalance"};

inline constexpr std::array kOfSchedule{&kPipelineBubble, &kPipelineImbalance};

}  // namespace rlinsight::finding_kinds
