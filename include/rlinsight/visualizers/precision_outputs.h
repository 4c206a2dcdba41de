#pragma once

#include <string>

#include "rlinsight/model/report.h"

namespace rlinsight {

// The bytes of precision.html, for a report that has the precision view.
std::string precision_html(const Report& report);

}  // namespace rlinsight
