#pragma once

#include <string>
#include <string_view>

#include "setting.h"

namespace rlinsight::config {

// The keys that a user's YAML file sets. `file` names it in messages.
Settings settings_in_yaml(const KeyTable& table, const std::string& text, std::string_view file);

// Whether a file has `<view>.parser.type: null`, which is how the Python recipe marks an unwanted view.
bool switches_off(const Settings& file_settings, std::string_view view);

}  // namespace rlinsight::config
