#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../schedule.h"
#include "rlinsight/draw/palette.h"

// What the schedule's page, picture and summary have in common.
namespace rlinsight::schedule_style {

inline constexpr std::array kOpKinds{PipelineOpKind::Forward, PipelineOpKind::Backward,
                                     PipelineOpKind::WeightGradient};

inline constexpr Color kBubbleColor{0xE6, 0xE9, 0xED};

// A hue for each kind, which darkens from the first chunk to the last.
Color op_color(PipelineOpKind kind, std::uint32_t chunk, std::uint32_t chunks);

bool has_kind(const ScheduleRun& run, PipelineOpKind kind);

bool evenly_busy(const PipelineIteration& iteration);

// The iteration's time, or more where a damaged dump has ops beyond its total. At least 1.
Nanos extent_of(const PipelineIteration& iteration);

// "123.5 ms": schedules often differ only in the fourth digit.
std::string iteration_time_text(Nanos time);

std::string memory_text(std::optional<double> memory, MemoryUnit unit);

// "fastest", "as run", "both" or "-". A candidate does not tie with itself.
std::string ties_text(const WhatIfCandidate& candidate, const WhatIf& what_if);
// Sentences that explain ties and checks.
std::string certainty_text(const WhatIf& what_if);

// For each run, the time axis that it is drawn on, numbered from 0 in the order of the runs. Runs share an
// axis unless one would fill less than a third of it, as a measured run of 3 s beside a simulated one of 100
// s.
std::vector<std::size_t> axis_of_each(const std::vector<ScheduleRun>& runs);

}  // namespace rlinsight::schedule_style
