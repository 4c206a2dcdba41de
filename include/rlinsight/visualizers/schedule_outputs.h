#pragma once

#include <string>

#include "rlinsight/model/report.h"
#include "rlinsight/visualizers/timeline_outputs.h"

// Each function returns the bytes of one file, for a report that has a schedule.
namespace rlinsight {

std::string schedule_html(const Report& report);
std::string schedule_png(const Report& report, PictureSize size);

}  // namespace rlinsight
