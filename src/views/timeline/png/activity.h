#pragma once

#include <array>
#include <span>

#include "../timeline.h"
#include "rlinsight/draw/palette.h"

// How a bar shows what its device did.
namespace rlinsight::picture {

struct ActivityColors {
  Color compute;
  Color comm;
  Color copy;
  Color idle;
};

ActivityColors activity_colors(Color stage);

struct Layer {
  double share = 0;  // of the time
  Color color;
};

// Compute, exposed communication, copy and idle, as they are stacked from the bottom of a bar.
using Layers = std::array<Layer, 4>;

// The mean over the part from..to of a span, where the whole is 0..1.
Layers layers_of(std::span<const ActivityShare> slices, double from, double to, const ActivityColors& colors);

}  // namespace rlinsight::picture
