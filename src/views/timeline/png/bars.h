#pragma once

#include "rows.h"
#include "scale.h"
#include "scene.h"

namespace rlinsight::picture {

// A bar for each span, with a label if it has room.
void add_bars(Scene& scene, const Timeline& timeline, const TimeScale& scale, const Rows& rows, double pixel,
              Typesetter& typesetter);

}  // namespace rlinsight::picture
