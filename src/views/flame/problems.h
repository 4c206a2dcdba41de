#pragma once

#include "rlinsight/base/diagnostics.h"

// The flame view's own kinds of trouble. docs/flame.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kUnlikeUnits{"unlike_units", Severity::Loss, "Give them a run of their own."};

inline constexpr Problem kSampleRateAssumed{
    "sample_rate_assumed", Severity::Warning,
    "If py-spy ran at another rate, record with --format speedscope, which stores times."};
inline constexpr Problem kNoStacks{"no_stacks", Severity::Warning, ""};
inline constexpr Problem kIdleUnknown{
    "idle_unknown", Severity::Warning,
    "Only a trace with GPU or NPU activity tells when the device was idle."};
inline constexpr Problem kStacksUnlabelled{
    "stacks_unlabelled", Severity::Warning,
    "Put them in its path, as in step3/actor_update/rank0.txt, or run without the filter."};

inline constexpr Problem kEarlierOutput{"earlier_output", Severity::Note, "If it is a recording, rename it."};
inline constexpr Problem kOverlappingEvents{"overlapping_events", Severity::Note,
                                            "Their rest is counted under that event's caller."};

}  // namespace rlinsight::problems
