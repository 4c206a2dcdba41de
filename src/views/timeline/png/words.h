#pragma once

#include <string>

#include "../timeline.h"
#include "rows.h"

// What the timeline picture says.
namespace rlinsight::picture {

std::string subtitle_of(const Timeline& timeline);
std::string band_heading(const Timeline& timeline, const Band& band);
std::string axis_title(const Timeline& timeline, std::string_view unit, Nanos cut_out);
std::string step_label(const Step& step, bool with_duration);
std::string span_name(const Timeline& timeline, const Span& span);

}  // namespace rlinsight::picture
