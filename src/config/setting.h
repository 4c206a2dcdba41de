#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/config/keys.h"
#include "rlinsight/config/refusal.h"

namespace rlinsight::config {

// Null, or items. A key that takes no list has one item.
using Value = std::optional<std::vector<std::string>>;

// One key as an override or a YAML file wrote it, before interpolation and checks.
struct Setting {
  const Key* key = nullptr;
  Value value;
  std::string origin;  // "run.yaml:7"; empty on the command line
};

using Settings = std::vector<Setting>;

[[noreturn]] inline void refuse(const Setting& setting, const std::string& message) {
  refuse(setting.origin, std::string(setting.key->name) + ": " + message);
}

}  // namespace rlinsight::config
