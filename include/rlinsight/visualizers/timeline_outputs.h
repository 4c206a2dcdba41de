#pragma once

#include <string>

#include "rlinsight/model/report.h"

// Each function returns the bytes of one file, for a report that has a timeline.
namespace rlinsight {

struct PictureSize {
  int width = 2000;  // of the layout
  double scale = 2;  // pixels per unit of the layout
};

std::string timeline_html(const Report& report);
std::string timeline_png(const Report& report, PictureSize size);
std::string timeline_csv(const Report& report);

}  // namespace rlinsight
