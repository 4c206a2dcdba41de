#pragma once

#include <string>

namespace rlinsight {

// What --help prints: the overview for an empty topic, and the nearest topic for an unknown one.
std::string help_text(const std::string& topic);

}  // namespace rlinsight
