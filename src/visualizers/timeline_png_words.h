#pragma once

#include <string>
#include <vector>

#include "rlinsight/model/report.h"
#include "timeline_png_rows.h"

// What the timeline picture says. A list holds wordings of one label, from the fullest to the shortest.
namespace rlinsight::picture {

std::string subtitle_of(const Timeline& timeline);
std::string loss_notice(const Diagnostics& diagnostics);  // empty when nothing was lost
std::string band_heading(const Timeline& timeline, const Band& band);
std::string axis_title(const Timeline& timeline, std::string_view unit, Nanos cut_out);
std::vector<std::string> step_wordings(const Step& step);
std::string span_name(const Timeline& timeline, const Span& span);

}  // namespace rlinsight::picture
