#pragma once

#include <string_view>
#include <vector>

#include "timeline_png_scene.h"

// What the tops of all pictures have in common.
namespace rlinsight::picture {

inline constexpr Font kNoteFont{13};
inline constexpr Font kHeadingFont{12, true};
inline constexpr Color kLossColor{0xB4, 0x23, 0x18};

struct Title {
  std::string_view view;   // "Timeline"
  std::string_view input;  // its name
  bool synthetic = false;
  Point start;  // the middle of its left end
  double room = 0;
  double zoom = 1;
};

// As a page's heading: "Timeline: run", and a badge for synthetic data.
void add_title(const Title& title, Typesetter& typesetter, std::vector<Box>& boxes,
               std::vector<Label>& labels);

}  // namespace rlinsight::picture
