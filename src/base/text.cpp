#include "rlinsight/base/text.h"

#include <fmt/format.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace rlinsight {
namespace {

struct CodePoint {
  char32_t value = 0;
  std::size_t bytes = 0;  // 0: not valid UTF-8
};

bool is_continuation(char byte) { return U8_IS_TRAIL(byte); }

CodePoint first_code_point(std::string_view text) {
  const auto* const units = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t bytes = 0;
  UChar32 value = 0;
  U8_NEXT(units, bytes, text.size(), value);  // NOLINT(bugprone-inc-dec-in-conditions): inside ICU's macro
  return value < 0 ? CodePoint{} : CodePoint{static_cast<char32_t>(value), bytes};
}

bool moves_the_cursor(char32_t value) {
  return value < 0x20 || (value >= 0x7F && value <= 0x9F) || (value >= 0x2028 && value <= 0x202E) ||
         (value >= 0x2066 && value <= 0x2069);
}

// Without an early exit, so that it is vectorised.
bool is_ascii_within(std::string_view bytes, unsigned char first, unsigned char last) {
  unsigned char farthest = 0;
  for (const char byte : bytes) farthest = std::max(farthest, static_cast<unsigned char>(byte - first));
  return farthest <= last - first;
}

std::string cleaned(std::string_view bytes, bool escape_controls) {
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    const CodePoint point = first_code_point(bytes);
    const auto value = static_cast<std::uint32_t>(point.value);
    if (point.bytes == 0) {
      out += "\uFFFD";
    } else if (escape_controls && moves_the_cursor(point.value)) {
      out += value < 0x100 ? fmt::format("\\x{:02x}", value) : fmt::format("\\u{:04x}", value);
    } else {
      out += bytes.substr(0, point.bytes);
    }
    bytes.remove_prefix(std::max<std::size_t>(point.bytes, 1));
  }
  return out;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  return is_ascii_within(bytes, 0, 0x7F) ? std::string(bytes) : cleaned(bytes, false);
}

std::string printable(std::string_view bytes) {
  return is_ascii_within(bytes, ' ', '~') ? std::string(bytes) : cleaned(bytes, true);
}

std::u32string code_points(std::string_view bytes) {
  std::u32string points;
  while (!bytes.empty()) {
    const CodePoint point = first_code_point(bytes);
    points += point.bytes == 0 ? U'\uFFFD' : point.value;
    bytes.remove_prefix(std::max<std::size_t>(point.bytes, 1));
  }
  return points;
}

std::string utf8_of(char32_t code_point) {
  std::array<std::uint8_t, U8_MAX_LENGTH> units{};
  std::size_t bytes = 0;
  U8_APPEND_UNSAFE(units, bytes, code_point);
  return {units.data(), units.data() + bytes};
}

std::size_t character_count(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::ranges::count_if(utf8, is_continuation));
}

std::string shortened(std::string_view text, std::size_t max_characters) {
  if (character_count(text) <= max_characters) return std::string(text);
  std::size_t end = 0;
  for (std::size_t kept = 1; kept < max_characters; ++kept) {
    ++end;
    while (is_continuation(text[end])) ++end;
  }
  return std::string(text.substr(0, end)) + "…";
}

std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char& letter : out) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return out;
}

std::string capitalised(std::string text) {
  if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') text.front() -= 'a' - 'A';
  return text;
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> all) {
  return std::ranges::find(all, text) != all.end();
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [text](std::string_view part) { return contains(text, part); });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](std::string_view start) { return text.starts_with(start); });
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t\n'\"$&;|<>()*?[]\\`#!{}") == std::string::npos) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string with_commas(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string number_ranges(const std::vector<std::int64_t>& sorted) {
  std::vector<std::string> parts;
  for (std::size_t first = 0; first < sorted.size();) {
    std::size_t last = first;
    while (last + 1 < sorted.size() && sorted[last + 1] - 1 == sorted[last]) ++last;
    parts.push_back(first == last ? std::to_string(sorted[first])
                                  : fmt::format("{}-{}", sorted[first], sorted[last]));
    first = last + 1;
  }
  return joined(parts, ",");
}

}  // namespace rlinsight
