#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "recorder.h"
#include "rlinsight/base/text.h"

// The keys and numbers on a line, in each of the ways in which frameworks print them. A take_ function moves
// its argument past what it has read.
namespace rlinsight::log_view {

inline bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

inline std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_letter)};
}

[[gnu::always_inline]] inline bool take(std::string_view& text, std::string_view expected) {
  if (expected.empty()) return true;
  if (text.size() < expected.size() || std::memcmp(text.data(), expected.data(), expected.size()) != 0)
    return false;
  text.remove_prefix(expected.size());
  return true;
}

std::optional<std::int64_t> take_step(std::string_view& text);
// As Python prints it: 1e-06, nan, True, np.float64(0.5), '0.5000'. None and null are NaN.
std::optional<double> take_number(std::string_view& text);

// The first date and time in the text, as epoch seconds in its own time zone. NaN if there is none.
double clock_in(std::string_view text);

// " - key:value - key:value". False if an item is damaged.
bool take_verl_items(std::string_view& text, Recorder& recorder);
// The members of a Python dict or a JSON object, at any depth, as far as this line has them. False likewise.
bool read_dict_items(std::string_view text, Recorder& recorder);
// "│ key │ value │ key │ value │". False likewise.
bool read_table_items(std::string_view text, Recorder& recorder);

inline constexpr std::string_view kTableBar = "│";

}  // namespace rlinsight::log_view
