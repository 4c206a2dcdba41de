#pragma once

#include <vector>

#include "../outputs/style.h"
#include "bars.h"
#include "rlinsight/draw/canvas.h"

// The charts of one run in log.png.
namespace rlinsight::log_view {

inline constexpr Font kChartFont{12};
inline constexpr Color kLongestStepColor{0x6B, 0x74, 0x82};
inline constexpr double kFlagLanesHeight = 40;  // above the bars
inline constexpr double kStepAxisHeight = 24;   // below each chart

struct Panel {
  const RunAnalysis* own = nullptr;
  std::vector<Color> colors;
  std::vector<Flag> flags;
  std::vector<Bar> bars;
  double ceiling = 1;
};

// `plot` holds only the data: axes and flags lie around it. The run must have steps.
void paint_stack(Canvas& canvas, Typesetter& typesetter, const Panel& panel, Rect plot);
void paint_response_length(Canvas& canvas, Typesetter& typesetter, const Panel& panel, Rect plot);

}  // namespace rlinsight::log_view
