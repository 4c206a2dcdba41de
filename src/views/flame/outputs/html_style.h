#pragma once

#include "../flame.h"
#include "rlinsight/draw/palette.h"

// What flame.html and flame.svg have in common.
namespace rlinsight::flame_drawing {

// Against a baseline, a box goes from the first colour towards one of the others.
inline constexpr Color kUnchanged{0xE4, 0xE6, 0xEA};
inline constexpr Color kMore{0xF0, 0x70, 0x58};
inline constexpr Color kLess{0x58, 0xA0, 0xE8};

// The functions of one file, or of one namespace such as "aten::", are shades of one colour.
Color function_color(const FlameFunction& function);

}  // namespace rlinsight::flame_drawing
