#pragma once

#include "rows.h"
#include "scale.h"
#include "scene.h"

namespace rlinsight::picture {

// Each step's critical path, as a line along its workers' rows.
void add_critical_paths(Scene& scene, const Timeline& timeline, const Replay& replay, const TimeScale& scale,
                        const Rows& rows, double pixel);

// A level piece of that line, with its rim. An inferred one is dashed.
void add_path_stroke(Scene& scene, double left, double right, double y, bool is_inferred);

}  // namespace rlinsight::picture
