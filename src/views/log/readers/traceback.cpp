#include "traceback.h"

#include <algorithm>

#include "items.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

// Any number stands for any other, since times and process ids differ.
bool take_like(std::string_view& line, std::string_view prefix) {
  const auto skip = [](std::string_view& text) {
    const auto digits = std::ranges::find_if_not(text, is_digit) - text.begin();
    text.remove_prefix(static_cast<std::size_t>(std::max<std::ptrdiff_t>(digits, 1)));
  };
  for (; !prefix.empty(); skip(line), skip(prefix)) {
    if (line.empty() || (line[0] != prefix[0] && !(is_digit(line[0]) && is_digit(prefix[0])))) return false;
  }
  return true;
}

// Any class can be raised, but one with an unusual name counts only right after the frames.
bool names_exception(std::string_view name, bool follows_frame) {
  const std::string_view last = name.substr(name.rfind('.') + 1);
  if (last.ends_with("Error") || last.ends_with("Exception") || last.ends_with("Interrupt")) return true;
  const bool is_class =
      last.size() > 3 && last[0] >= 'A' && last[0] <= 'Z' && last.back() >= 'a' && last.back() <= 'z';
  return follows_frame && is_class && !last.ends_with("Warning");
}

}  // namespace

Traceback::Traceback(const TimerTable& table) {
  for (const Framework& framework : table) {
    for (const TimerRule& rule : framework.timers)
      functions_.insert(rule.functions.begin(), rule.functions.end());
  }
}

bool Traceback::read_frame(std::string_view line, std::size_t start, std::uint64_t number) {
  constexpr std::size_t kLongestPrefix = 400;
  const std::string_view rest = line.substr(start, 4 * kLongestPrefix);
  const std::size_t in = rest.rfind(", in ");
  // With \n, it is a traceback inside some message.
  if (start > kLongestPrefix || in == std::string_view::npos || !contains(rest, "\", line ") ||
      contains(rest, "\\n"))
    return false;
  if (!is_open(number)) function_.clear();
  latest_frame_ = number;
  prefix_ = line.substr(0, line.substr(0, start).ends_with("  ") ? start - 2 : start);
  const std::string_view function = leading_word(rest.substr(in + 5));
  if (function_.empty() && functions_.contains(function)) function_ = function;
  return true;
}

std::optional<Raised> Traceback::read_end(std::string_view line, std::uint64_t number) {
  std::string_view text = line;
  if (!latest_frame_ || !take_like(text, prefix_)) return std::nullopt;
  while (text.starts_with('\x1B') && contains(text.substr(0, 12), "m"))
    text.remove_prefix(text.find('m') + 1);
  const std::string_view name(text.begin(), std::ranges::find_if(text, [](char letter) {
                                return !is_word_letter(letter) && letter != '.';
                              }));
  const std::string_view rest = text.substr(name.size());
  // Ray's RayTaskError(...) goes on with the worker's frames.
  const bool is_wrapper = name.ends_with("RayTaskError");
  const bool ends_name = rest.empty() || rest[0] == ':' || rest[0] == '\x1B' || is_wrapper;
  if (!ends_name || !names_exception(name, number - *latest_frame_ <= 4)) return std::nullopt;
  if (!is_wrapper) latest_frame_.reset();
  return Raised{line.substr(0, line.size() - text.size()), name, text};
}

}  // namespace rlinsight::log_view
