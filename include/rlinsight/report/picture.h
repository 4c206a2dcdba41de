#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/draw/canvas.h"
#include "rlinsight/draw/typesetter.h"
#include "rlinsight/report/report.h"

// What all pictures have in common.
namespace rlinsight::picture {

inline constexpr Font kNoteFont{13};
inline constexpr Font kHeadingFont{12, true};
inline constexpr Color kLossColor{0xB4, 0x23, 0x18};

struct Size {
  int width = 2000;  // of the layout
  double scale = 2;  // pixels per unit of the layout
};

struct Box {
  Rect rect;
  Color color;
};

struct Label {
  Point anchor;
  std::string text;
  TextStyle style;
  std::optional<Color> halo;  // keeps it readable on a busy background
};

struct Title {
  std::string_view view;   // "Schedule"
  std::string_view input;  // its name
  bool synthetic = false;
  Point start;  // the middle of its left end
  double room = 0;
  double zoom = 1;
};

// As a page's heading: "Schedule: run", and a badge for synthetic data.
void add_title(const Title& title, Typesetter& typesetter, std::vector<Box>& boxes,
               std::vector<Label>& labels);

std::string loss_notice(const Diagnostics& diagnostics);         // empty when nothing was lost
std::string finding_line(const std::vector<Finding>& findings);  // empty when there is none

}  // namespace rlinsight::picture
