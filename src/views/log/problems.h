#pragma once

#include "rlinsight/base/diagnostics.h"

// The log view's own kinds of trouble. docs/log.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kLogOverLimit{
    "over_limit", Severity::Loss, "The rest is shown. Split the log, or remove what is not of this run."};

inline constexpr Problem kUnfinishedRecord{
    "unfinished_record", Severity::Warning,
    "It is left out. That is normal while a run is going, or after it was killed."};
inline constexpr Problem kStepsMissing{"steps_missing", Severity::Warning,
                                       "The report is about the steps that are there."};
inline constexpr Problem kTotalMissing{"total_missing", Severity::Warning,
                                       "Such a step counts as the sum of its other timers."};
inline constexpr Problem kNoTimers{
    "no_timers", Severity::Warning,
    "If it is of an RL run, name its timers in a file for log.parser.timer_table."};
inline constexpr Problem kNoStepColumn{"no_timers", Severity::Warning,
                                       "Export it again with Step as the x axis."};
inline constexpr Problem kLogNotCompared{"stage_not_compared", Severity::Warning, ""};

inline constexpr Problem kTimerBeside{
    "timer_beside", Severity::Note,
    "It is listed, but counts in no sum. log.parser.timer_table can say where it belongs."};
inline constexpr Problem kSameRun{"same_run", Severity::Note, "Each step counts once."};
inline constexpr Problem kResumedRun{"resumed_run", Severity::Note,
                                     "If they are different runs, give one file at a time."};
inline constexpr Problem kOtherAxis{"other_axis", Severity::Note, "No time depends on them."};

}  // namespace rlinsight::problems
