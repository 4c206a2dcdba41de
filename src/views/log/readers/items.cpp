#include "items.h"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "decimal.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

constexpr std::string_view kItemSeparator = " - ";

std::optional<double> take_plain_number(std::string_view& text) {
  double value = 0;
  if (const std::size_t length = read_decimal(text, value); length > 0) {
    text.remove_prefix(length);
    return value;
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc() ? value : kNotLogged;
}

std::optional<double> take_bare_value(std::string_view& text) {
  if (const auto number = take_plain_number(text)) return number;
  if (take(text, "True") || take(text, "true")) return 1;
  if (take(text, "False") || take(text, "false")) return 0;
  if (take(text, "None") || take(text, "null")) return kNotLogged;
  return std::nullopt;
}

// Exactly `digits` digits, after one of `separators` if that is there.
std::optional<int> take_field(std::string_view& text, std::size_t digits, std::string_view separators) {
  if (!text.empty() && contains(separators, text.substr(0, 1))) text.remove_prefix(1);
  if (text.size() < digits || !std::ranges::all_of(text.substr(0, digits), is_digit)) return std::nullopt;
  int value = 0;
  for (const char digit : text.substr(0, digits)) value = 10 * value + (digit - '0');
  text.remove_prefix(digits);
  return value;
}

// "2026-04-04 07:42:58", "2025-11-23T01:16:25.99" or "20251123-01:16:25.99".
double clock_at(std::string_view text) {
  const auto year = take_field(text, 4, "");
  const auto month = take_field(text, 2, "-/");
  const auto day = take_field(text, 2, "-/");
  const auto hour = take_field(text, 2, "T -_");
  const auto minute = text.starts_with(':') ? take_field(text, 2, ":") : std::nullopt;
  if (!year || !month || !day || !hour || !minute || !take(text, ":")) return kNotLogged;
  const std::chrono::year_month_day date{std::chrono::year(*year),
                                         std::chrono::month(static_cast<unsigned>(*month)),
                                         std::chrono::day(static_cast<unsigned>(*day))};
  const double second = take_plain_number(text).value_or(kNotLogged);
  if (!date.ok() || !(second >= 0 && second < 61)) return kNotLogged;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return days * 86400 + *hour * 3600 + *minute * 60 + second;
}

// A key may hold a colon, but no number follows that one.
std::optional<std::string_view> take_verl_key(std::string_view& text) {
  const std::string_view item = text.substr(0, text.find(kItemSeparator));
  std::size_t length = item.find(':');
  for (std::size_t at = length; at != std::string_view::npos; at = item.find(':', at + 1)) {
    if (std::string_view value = item.substr(at + 1); take_number(value)) {
      length = at;
      break;
    }
  }
  if (length == std::string_view::npos) return std::nullopt;
  text.remove_prefix(length + 1);
  return item.substr(0, length);
}

// The usual item: the key that came next last time, `separator`, a plain decimal, and then `next`.
[[gnu::flatten, gnu::always_inline]] inline bool take_expected_item(std::string_view& text,
                                                                    std::string_view separator, char next,
                                                                    Recorder& recorder) {
  std::string_view rest = text;
  if (recorder.expected_key().empty() || !take(rest, recorder.expected_key()) || !take(rest, separator))
    return false;
  if (next == ',') take(rest, " ");
  double value = 0;
  const std::size_t length = read_decimal(rest, value);
  if (length == 0 || length == rest.size() || rest[length] != next) return false;
  recorder.add_expected(value);
  text = rest.substr(length);
  return true;
}

// Colours, Ray's count of repeats, a progress bar or another process's line may follow the last item.
bool ends_verl_value(std::string_view text) {
  return text.empty() || (!is_digit(text[0]) && text[0] != '.' && text[0] != ',' && text[0] != '\0' &&
                          (!is_word_letter(text[0]) || !contains(text, kItemSeparator)));
}

// The text starts with a quote.
std::string_view take_string(std::string_view& text) {
  std::size_t end = text.find(text[0], 1);
  for (; end != std::string_view::npos; end = text.find(text[0], end + 1)) {
    if ((end - 1 - text.find_last_not_of('\\', end - 1)) % 2 == 0) break;
  }
  const std::string_view inside = text.substr(1, end - 1);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return inside;
}

}  // namespace

std::optional<std::int64_t> take_step(std::string_view& text) {
  std::int64_t step = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), step);
  if (error != std::errc() || step < 0 || step > kLastStep) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return step;
}

std::optional<double> take_number(std::string_view& text) {
  if (text.empty() || is_digit(text[0])) return take_plain_number(text);
  std::string_view rest = text;
  std::string_view closing;
  if (rest.starts_with("np.") || rest.starts_with("tensor(")) {
    const std::size_t open = rest.substr(0, 16).find('(');
    if (open == std::string_view::npos) return std::nullopt;
    rest.remove_prefix(open + 1);
    closing = ")";
  } else if (rest[0] == '\'' || rest[0] == '"') {
    closing = rest.substr(0, 1);
    rest.remove_prefix(1);
  }
  const auto number = take_bare_value(rest);
  // tensor(0.5, device='cuda:0')
  if (closing == ")" && rest.starts_with(", "))
    rest.remove_prefix(std::min(rest.substr(0, 80).find(')'), rest.size()));
  if (!number || !take(rest, closing)) return std::nullopt;
  text = rest;
  return number;
}

double clock_in(std::string_view text) {
  text = text.substr(0, 256);
  for (std::size_t at = text.find("20"); at != std::string_view::npos; at = text.find("20", at + 1)) {
    if (const double clock = clock_at(text.substr(at)); !std::isnan(clock)) return clock;
  }
  return kNotLogged;
}

bool take_verl_items(std::string_view& text, Recorder& recorder) {
  bool is_whole = true;
  while (take(text, kItemSeparator)) {
    if (take_expected_item(text, ":", ' ', recorder)) continue;
    const auto key = take_verl_key(text);
    const auto number = key ? take_number(text) : std::nullopt;
    if (number && ends_verl_value(text)) {
      recorder.add(*key, *number);
      continue;
    }
    // Forks also print lists and words.
    is_whole = is_whole && key && !recorder.is_timer(*key);
    text.remove_prefix(std::min(text.find(kItemSeparator), text.size()));
  }
  return is_whole;
}

bool read_dict_items(std::string_view text, Recorder& recorder) {
  bool is_whole = true;
  while (!text.empty()) {
    if (text[0] != '\'' && text[0] != '"') {
      text.remove_prefix(1);
      continue;
    }
    if (std::string_view rest = text.substr(1);
        take_expected_item(rest, {text[0] == '"' ? "\":" : "':", 2}, ',', recorder)) {
      text = rest;
      continue;
    }
    const std::string_view key = take_string(text);
    if (!take(text, ":")) continue;
    take(text, " ");
    const auto number = take_number(text);
    const bool ends_well =
        text.empty() || text[0] == ',' || text[0] == '}' || text[0] == ' ' || text[0] == '\x1B';
    if (number && ends_well && key != "step") recorder.add(key, *number);
    if (!number || !ends_well) is_whole = is_whole && (text.starts_with('[') || !recorder.is_timer(key));
  }
  return is_whole;
}

bool read_table_items(std::string_view text, Recorder& recorder) {
  const auto take_cell = [&]() -> std::optional<std::string_view> {
    const std::size_t end = text.find(kTableBar);
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view cell = trimmed(text.substr(0, end));
    text.remove_prefix(end + kTableBar.size());
    return cell;
  };
  bool is_whole = take_cell().has_value();
  while (const auto key = take_cell()) {
    std::string_view value = take_cell().value_or("");
    const auto number = take_number(value);
    if (number && value.empty()) {
      recorder.add(*key, *number);
    } else if (recorder.is_timer(*key)) {
      is_whole = false;
    }
  }
  return is_whole;
}

}  // namespace rlinsight::log_view
