// Folded text holds only stacks and counts. What else a baseline needs, flame.folded says in comment lines.
// None of them ends in a number, so other tools pass over them. Later releases must go on reading them.
#pragma once

#include <string_view>

namespace rlinsight::folded_notes {

inline constexpr std::string_view kPrefix = "# rlinsight: ";

inline constexpr std::string_view kMicroseconds = "microseconds";
inline constexpr std::string_view kBytes = "bytes";
inline constexpr std::string_view kSynthetic = "synthetic";
inline constexpr std::string_view kIdleOnly = "idle only";

// A JSON object follows each of these.
inline constexpr std::string_view kGroup = "group ";    // id, stage, rank, thread, and any replica
inline constexpr std::string_view kDevice = "device ";  // stage, rank, recorded_ns, waited_ns
inline constexpr std::string_view kFunction =
    "function ";  // frame, name, file, where the frame does not tell

// Divides the stack of the next line among the groups: "(0,12.5,3,0)(2,7,0,0)". Each part has a group's id,
// and the weight with its idle and waiting parts, in the file's unit.
inline constexpr std::string_view kParts = "parts ";

}  // namespace rlinsight::folded_notes
