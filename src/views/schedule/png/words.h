#pragma once

#include <string>

#include "layout.h"

// What the schedule picture says.
namespace rlinsight::schedule_picture {

std::string subtitle_of(const Schedule& schedule);
std::string strip_name(const Strip& strip);
std::string strip_figures(const Strip& strip);
std::string footnote(const Schedule& schedule, bool folded);

}  // namespace rlinsight::schedule_picture
