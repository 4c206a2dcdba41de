#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/config/keys.h"

// For a command line that holds paths among its overrides.
namespace rlinsight::config {

// The name that an argument sets: "a.b" of a.b=1, +a.b=1, ++a.b=1 and ~a.b. Empty for a bare word.
std::string_view name_in_override(std::string_view argument);

// The override that gives `key` exactly these items, whatever characters they hold.
std::string literal_override(std::string_view key, const std::vector<std::string>& items);

// Whether config_path would find settings in this file.
bool is_file_of_settings(const KeyTable& table, const std::string& path);

}  // namespace rlinsight::config
