#pragma once

#include <string>
#include <string_view>

namespace rlinsight::config {

// A small text file as UTF-8 with \n line ends, however an editor saved it. `key` is the one that named it.
std::string read_text_file(const std::string& path, std::string_view key);

}  // namespace rlinsight::config
