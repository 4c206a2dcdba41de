#pragma once

#include <vector>

#include "../timeline.h"
#include "rlinsight/draw/palette.h"

// What the timeline's page and picture have in common. The page gets it as data.
namespace rlinsight {

// Inside a bar, compute has the stage's colour. Idle has that colour too, moved kIdleFade towards white.
inline constexpr Color kExposedCommColor{0x23, 0x27, 0x33};
inline constexpr Color kExposedCopyColor{0xF0, 0xE4, 0x42};
inline constexpr double kIdleFade = 0.72;

// The stretches without a span that are over ten times as long as the longest with one, in order of time.
// A chart folds them: steps of 2 s that were profiled 10 min apart would otherwise be slivers.
std::vector<Interval> long_gaps(const Timeline& timeline);

// Device work that no span launched is a low strip in its worker's row.
inline constexpr Color kOutsideWorkColor{0xB3, 0xA2, 0x8C};
inline constexpr double kOutsideWorkHeight = 0.4;  // of the row

// No stage has a colour like the critical path's.
inline constexpr Color kPathColor{0xE6, 0x00, 0x7E};

// What lies within the chart, by worker and then time.
std::vector<OutsideWork> drawn_outside_work(const Timeline& timeline);

}  // namespace rlinsight
