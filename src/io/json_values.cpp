#include <unicode/utf16.h>

#include <algorithm>
#include <charconv>

#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight {
namespace {

// The number in "\uXXXX" at the start of `text`.
std::optional<std::uint32_t> escaped_unit(std::string_view text) {
  std::uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return std::nullopt;
  return unit;
}

// Resolves the escape at the start of `text` and returns its length, or 0 if there is no such escape.
std::size_t append_escape(std::string& out, std::string_view text) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const std::size_t at = text.size() > 1 ? kLetters.find(text[1]) : std::string_view::npos;
      at != std::string_view::npos) {
    out += kMeanings[at];
    return 2;
  }
  const auto unit = escaped_unit(text);
  if (!unit) return 0;
  const std::uint32_t low = escaped_unit(text.substr(6)).value_or(0);
  if (U16_IS_LEAD(*unit) && U16_IS_TRAIL(low)) {
    out += utf8_of(static_cast<char32_t>(U16_GET_SUPPLEMENTARY(*unit, low)));
    return 12;
  }
  out += utf8_of(U16_IS_SURROGATE(*unit) ? 0xFFFD : *unit);
  return 6;
}

std::optional<std::string> unescaped(std::string_view raw) {
  std::string out;
  for (std::size_t at = raw.find('\\'); at != std::string_view::npos; at = raw.find('\\')) {
    out += raw.substr(0, at);
    const std::size_t length = append_escape(out, raw.substr(at));
    if (length == 0) return std::nullopt;
    raw.remove_prefix(at + length);
  }
  return out += raw;
}

// Unsigned decimal text times ten to the `power`, rounded.
std::optional<Nanos> scaled_decimal(std::string_view text, std::int64_t power) {
  const std::size_t point = std::min(text.find('.'), text.size());
  if (text.empty() || text == ".") return std::nullopt;

  // How many digits stand before the decimal point of the result.
  std::int64_t whole_digits = static_cast<std::int64_t>(point) + power;
  Nanos value = 0;
  for (std::size_t at = 0; at < text.size() || whole_digits > 0; ++at) {
    if (at == point) continue;
    const int digit = at < text.size() ? text[at] - '0' : 0;
    if (digit < 0 || digit > 9 || (whole_digits > 0 && value > kLatestTime / 10)) return std::nullopt;
    if (whole_digits > 0) value = value * 10 + digit;
    if (whole_digits == 0 && digit >= 5) ++value;
    --whole_digits;
  }
  if (value > kLatestTime) return std::nullopt;
  return value;
}

}  // namespace

std::string decode_json_string(std::string_view raw, JsonRepairs& repairs) {
  auto text = unescaped(raw);
  if (!text) {
    // In C:\Users\tom, the \t is no tab.
    repairs.add(JsonRepair::Backslash);
    text = raw;
  }
  std::string valid = valid_utf8(*text);
  const bool has_control =
      std::ranges::any_of(raw, [](char byte) { return static_cast<unsigned char>(byte) < 0x20; });
  if (has_control || valid != *text) repairs.add(JsonRepair::BadBytes);
  return valid;
}

std::string decode_json_string(std::string_view raw) {
  JsonRepairs ignored;
  return decode_json_string(raw, ignored);
}

std::optional<Nanos> parse_microseconds(std::string_view text) {
  text = trimmed(text);
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);

  std::int64_t exponent = 0;
  if (const std::size_t at = text.find_first_of("eE"); at != std::string_view::npos) {
    const auto written = parse_integer(text.substr(at + (text.substr(at + 1).starts_with('+') ? 2 : 1)));
    if (!written || *written > 400 || *written < -400) return std::nullopt;
    exponent = *written;
    text = text.substr(0, at);
  }
  const auto value = scaled_decimal(text, exponent + 3);
  return value && negative ? -*value : value;
}

}  // namespace rlinsight
