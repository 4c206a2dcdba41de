#pragma once

#include <string>
#include <string_view>

namespace rlinsight::config {

// A small file, as decoded_text gives it. `key` is the one that named it.
std::string read_text_file(const std::string& path, std::string_view key);

}  // namespace rlinsight::config
