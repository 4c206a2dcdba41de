#pragma once

#include <string>

#include "rlinsight/model/report.h"

// Both need Report::flame. With Flame::baseline they are differential graphs.
namespace rlinsight {

std::string flame_html(const Report& report);

// The whole graph, callers on top, as a picture without scripts.
std::string flame_svg(const Report& report);

}  // namespace rlinsight
