#pragma once

#include "rlinsight/base/diagnostics.h"

// The flame view's own kinds of trouble. docs/flame.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kUnlikeUnits{"unlike_units", Severity::Loss, "Give them a run of their own."};

inline constexpr std::string_view kVerboseAdvice =
    "torch's export_stacks writes an empty file unless the profiler has with_stack=True and "
    "experimental_config=torch._C._profiler._ExperimentalConfig(verbose=True). If another tool wrote it, "
    "record it again.";
inline constexpr Problem kEmptyStackFile{"empty_file", Severity::Loss, kVerboseAdvice};
inline constexpr Problem kEmptyExport{"no_stacks", Severity::Warning, kVerboseAdvice};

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
inline constexpr Problem kIdleOnlyBaseline{"weak_baseline", Severity::Warning,
                                           "Set flame.parser.idle_only=true to compare with it."};
inline constexpr Problem kStageNotInBaseline{"weak_baseline", Severity::Warning,
                                             "Choose the stages of both with flame.parser.role."};
inline constexpr Problem kUnclosedCalls{
    "unclosed_calls", Severity::Warning,
    "Each now ends with its caller, or else where the next Python call starts, so its own time may be off."};

inline constexpr Problem kEarlierOutput{"earlier_output", Severity::Note, "If it is a recording, rename it."};
inline constexpr Problem kOverlappingEvents{"overlapping_events", Severity::Note,
                                            "Their rest is counted under that event's caller."};

}  // namespace rlinsight::problems
