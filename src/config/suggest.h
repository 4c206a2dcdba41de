#pragma once

#include <string>
#include <string_view>

#include "rlinsight/config/keys.h"
#include "rlinsight/config/refusal.h"

namespace rlinsight::config {

// Why `name` is not a key, and what to write instead.
std::string unknown_key_message(const KeyTable& table, std::string_view name);

}  // namespace rlinsight::config
