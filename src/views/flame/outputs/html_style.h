#pragma once

#include "../flame.h"
#include "rlinsight/draw/palette.h"

// What flame.html and flame.svg have in common.
namespace rlinsight::flame_drawing {

// The functions of one file, or of one namespace such as "aten::", are shades of one colour.
Color function_color(const FlameFunction& function);

}  // namespace rlinsight::flame_drawing
