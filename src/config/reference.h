#pragma once

#include <string>

namespace rlinsight::config {

// The key table in Markdown, as docs/configuration.md must hold it.
std::string key_reference();

}  // namespace rlinsight::config
