#pragma once

#include "scene.h"

namespace rlinsight::picture {

// The stages' colours, the shades inside a bar and the critical path, between `left` and `right`, from y = 0
// down.
Scene lay_out_legend(const Timeline& timeline, const Replay& replay, double left, double right,
                     Typesetter& typesetter);

bool shows_activity(const Timeline& timeline);

}  // namespace rlinsight::picture
