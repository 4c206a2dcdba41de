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

// A hue for each kind, which darkens from the first chunk to the last.
Color op_color(PipelineOpKind kind, std::uint32_t chunk, std::uint32_t chunks);

bool has_kind(const ScheduleRun& run, PipelineOpKind kind);

std::string memory_text(std::optional<double> memory, MemoryUnit unit);

}  // namespace rlinsight::schedule_style
