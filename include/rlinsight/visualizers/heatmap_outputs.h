#pragma once

#include <string>

#include "rlinsight/draw/colormap.h"
#include "rlinsight/model/report.h"

// Each function returns the bytes of one file, for a report that has a heatmap.
namespace rlinsight {

std::string heatmap_html(const Report& report, const Colormap& colormap);
std::string heatmap_png(const Report& report, const Colormap& colormap, int dpi);

}  // namespace rlinsight
