#pragma once

#include <string>
#include <string_view>

// Both take the text of `rlinsight --help` for everything but the keys, which come from the key table.
namespace rlinsight::manual {

std::string man_page(std::string_view help);
std::string bash_completion(std::string_view help);

}  // namespace rlinsight::manual
