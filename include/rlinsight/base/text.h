#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight {

// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Valid UTF-8 on one line: control and bidirectional-override characters become visible escapes.
std::string printable(std::string_view bytes);

// The characters of valid_utf8(bytes).
std::u32string code_points(std::string_view bytes);
std::string utf8_of(char32_t code_point);

// At most `max_characters` code points, ending in "…" when something was cut.
std::string shortened(std::string_view text, std::size_t max_characters);

std::size_t character_count(std::string_view utf8);
std::string lowercase(std::string_view text);
std::string capitalised(std::string text);  // for a sentence that starts with one of our own words
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> all);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts);

inline bool is_digit(char letter) { return static_cast<unsigned char>(letter - '0') < 10; }

// The text as one word of a shell command, in quotes if it needs them.
std::string shell_word(const std::string& text);

// The whole text as a decimal integer, or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);

// "12,345", as the pages write a count.
std::string with_commas(std::uint64_t count);

// "1 rank", "1,024 ranks".
std::string counted(std::uint64_t count, std::string_view noun);

// Sorted numbers in the syntax of a rank list: "0-2,7".
std::string number_ranges(const std::vector<std::int64_t>& sorted);

}  // namespace rlinsight
