#pragma once

#include "rlinsight/base/diagnostics.h"

// The kinds of trouble that any view can meet; each has its own in its problems.h. docs/diagnostics.md lists
// the codes, and scripts rely on them.
namespace rlinsight::problems {

// Losses: something that was recorded is missing from the report.
inline constexpr Problem kUnreadable{"unreadable", Severity::Loss,
                                     "Check its permissions, or copy it again from where it was written."};
inline constexpr Problem kNoScratchSpace{"unreadable", Severity::Loss, ""};
inline constexpr Problem kEmptyFile{
    "empty_file", Severity::Loss, "The job may have stopped before it was written; copy or record it again."};
inline constexpr Problem kForeignFile{"foreign_file", Severity::Loss,
                                      "Copy it again, or move it out of the input folder."};
inline constexpr Problem kCutFile{
    "cut_file", Severity::Loss,
    "What came before the cut is kept. Copy it again, or let the job finish writing."};
inline constexpr Problem kCorruptFile{"corrupt_file", Severity::Loss,
                                      "What could be read is kept, but may be wrong. Copy it again."};
inline constexpr Problem kBadRecord{"bad_record", Severity::Loss,
                                    "The rest of the file is kept. Copy or export it again."};
inline constexpr Problem kOverLimit{
    "over_limit", Severity::Loss,
    "No profiler writes this, so the file is probably damaged; export it again."};
inline constexpr Problem kTooLarge{
    "over_limit", Severity::Loss,
    "It was left out. Record a shorter capture, or export it again if it is damaged."};
inline constexpr Problem kBomb{
    "over_limit", Severity::Loss,
    "It is probably damaged, and was left out. If it is a real profile, unpack it yourself."};
inline constexpr Problem kBadArchive{
    "bad_archive", Severity::Loss,
    "The other files are kept. Copy the archive again, or move it out of the input folder."};
inline constexpr Problem kOutOfMemory{"out_of_memory", Severity::Loss,
                                      "Lower pipeline.jobs, or use a larger machine."};
inline constexpr Problem kNotExported{"not_exported", Severity::Loss, ""};

inline Diagnostic out_of_memory(std::string_view file) {
  return diagnose(kOutOfMemory, file, "there is not enough memory to read it");
}

// Warnings: repairs that lost nothing, and doubts.
inline constexpr Problem kRepairedJson{"repaired_json", Severity::Warning, "Nothing was lost."};
inline constexpr Problem kUnclosedFile{"unclosed_file", Severity::Warning, "Every event in it was read."};
inline constexpr Problem kUnclosedRange{"unclosed_range", Severity::Warning,
                                        "End every range before the capture stops."};
inline constexpr Problem kDurationCut{
    "duration_cut", Severity::Warning,
    "Each now ends where the next begins, so it may still be too long. ROCm's profiler has this fault."};
inline constexpr Problem kSeveralRuns{"several_runs", Severity::Warning,
                                      "Set input.run to see another, or give each run a folder."};
inline constexpr Problem kNoEvents{"no_events", Severity::Warning,
                                   "Check that the profiler was active while the job worked."};
inline constexpr Problem kOtherExportUsed{"other_export_used", Severity::Warning, "Nothing was lost."};
inline constexpr Problem kClockGuessed{"clock_guessed", Severity::Warning,
                                       "Durations are exact, but check its place on the timeline."};
inline constexpr Problem kNoWallClock{"no_wall_clock", Severity::Warning,
                                      "Durations are exact, but its place among other captures is not."};
inline constexpr Problem kBadMetadata{"bad_metadata", Severity::Warning, "Copy the folder again."};
inline constexpr Problem kRoundedCounters{"rounded_times", Severity::Warning,
                                          "Use the file as the profiler wrote it."};
inline constexpr Problem kNotRead{"not_read", Severity::Warning, ""};
inline constexpr Problem kWeakBaseline{"weak_baseline", Severity::Warning, "Record the baseline again."};

// Notes.
inline constexpr Problem kUntimedEvents{"untimed_events", Severity::Note, "Such events are left out."};
inline constexpr Problem kHostDetailLeftOut{"host_detail_left_out", Severity::Note,
                                            "No time depends on them, but a cause may go unnamed."};
inline constexpr Problem kDuplicateCapture{"duplicate_capture", Severity::Note, "It counts once."};
inline constexpr Problem kFrontEndSkipped{"front_end_skipped", Severity::Note, ""};
inline constexpr Problem kBootClock{
    "boot_clock", Severity::Note,
    "Only captures from one host line up. An SQLite export has the wall clock."};
inline constexpr Problem kDerivedOverlap{"derived_overlap", Severity::Note, ""};
inline constexpr Problem kSomeRanks{"some_ranks", Severity::Note,
                                    "The report says nothing about the others."};
inline constexpr Problem kViewNotCompared{"view_not_compared", Severity::Note,
                                          "Its figures are of this run alone."};
inline constexpr Problem kUnrankedLeftOut{"unranked_left_out", Severity::Note,
                                          "Steps can look shorter for it."};

}  // namespace rlinsight::problems
