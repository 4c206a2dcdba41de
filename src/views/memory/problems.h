#pragma once

#include "rlinsight/base/diagnostics.h"

// The memory view's own kinds of trouble. docs/memory.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kRoundedTimes{
    "rounded_times", Severity::Loss,
    "Use the file as the profiler wrote it, or import its time columns as text."};
inline constexpr Problem kBadSnapshot{"bad_snapshot", Severity::Loss,
                                      "Only this file is left out. Copy or dump it again."};

inline constexpr Problem kRoundedRecord{"rounded_record", Severity::Warning, kRoundedTimes.advice};
inline constexpr Problem kPartialTable{
    "partial_table", Severity::Warning,
    "Use the whole table, or the profiler's own memory_record.csv beside it."};
inline constexpr Problem kNoMemoryTotals{"no_memory_totals", Severity::Warning,
                                         "The true peak is higher by what was held all along."};
inline constexpr Problem kTotalsOverCapacity{
    "totals_over_capacity", Severity::Warning,
    "PyTorch goes on counting what a sleeping vLLM or SGLang engine has given back."};

inline constexpr Problem kNoMemoryData{"no_memory_data", Severity::Note,
                                       "Profile with memory among the contents to see it."};
inline constexpr Problem kNoAllocations{"no_allocations", Severity::Note, ""};
inline constexpr Problem kNoMemoryHistory{
    "no_memory_history", Severity::Note,
    "Call torch.cuda.memory._record_memory_history() first, on a current PyTorch, to see the curve."};
inline constexpr Problem kMemoryFolded{
    "memory_folded", Severity::Note,
    "Peaks and their holders are exact. Choose fewer ranks to see every block."};

}  // namespace rlinsight::problems
