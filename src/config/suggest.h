#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rlinsight::config {

// Why `name` is not a key, and what to write instead.
std::string unknown_key_message(std::string_view name);

// The user's text in quotes, cut short enough for a message.
std::string in_quotes(std::string_view text);

}  // namespace rlinsight::config
