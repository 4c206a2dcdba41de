#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The pieces of Hydra's override grammar that overrides and interpolations share.
namespace rlinsight::config {

bool starts_with_quote(std::string_view text);

// The index of the quote or bracket that closes the one `text` starts with, or npos.
std::size_t closing_index(std::string_view text);

// Splits at the commas that stand outside quotes, brackets and interpolations.
std::vector<std::string_view> split_items(std::string_view text);

// Drops the blanks around an item, except one that a backslash protects.
std::string_view without_padding(std::string_view item);

// What a quoted or bare item stands for. Interpolations are left as they are.
std::string unescaped(std::string_view item);

// The quoted item that stands for `text`.
std::string escaped_in_quotes(std::string_view text);

bool spells_null(std::string_view item);

}  // namespace rlinsight::config
