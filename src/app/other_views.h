#pragma once

#include <span>
#include <string>

#include "rlinsight/report/view.h"

namespace rlinsight {

// The line that names the views which the input supports and which did not run, and how to get them beside
// those that are `shown`. Empty if there is none.
std::string other_views_line(const ViewInput& input, std::span<const std::string_view> shown);

}  // namespace rlinsight
