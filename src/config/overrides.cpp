#include "overrides.h"

#include <fmt/format.h>

#include "grammar.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/arguments.h"
#include "suggest.h"

namespace rlinsight::config {
namespace {

std::string parse_item(const Setting& setting, std::string_view item) {
  if (starts_with_quote(item) && closing_index(item) != item.size() - 1) {
    refuse(setting, fmt::format("{} starts with a quote but does not end with its partner. Put quotes around "
                                "the whole value, and a backslash before each one inside.",
                                in_quotes(item)));
  }
  return unescaped(item);
}

std::vector<std::string> parse_list(const Setting& setting, std::string_view inside) {
  std::vector<std::string_view> parts = split_items(inside);
  if (parts.back().empty()) parts.pop_back();  // [] and [a,]
  std::vector<std::string> items;
  items.reserve(parts.size());
  for (const std::string_view part : parts) {
    if (spells_null(part))
      refuse(setting, "a list cannot hold null. Remove it, or quote it if it is a name.");
    items.push_back(parse_item(setting, part));
  }
  return items;
}

Value parse_value(const Setting& setting, std::string_view text) {
  if (spells_null(text)) return std::nullopt;
  if (text.starts_with('[')) {
    const std::size_t close = closing_index(text);
    if (close == std::string_view::npos) {
      refuse(setting, fmt::format("the list {} lacks a closing bracket or quote. If it has blanks, quote the "
                                  "whole argument for the shell.",
                                  in_quotes(text)));
    }
    // With more text after the bracket it is no list, as in [old]/run.
    if (close == text.size() - 1) return parse_list(setting, text.substr(1, close - 1));
  }
  return std::vector{parse_item(setting, text)};
}

}  // namespace

Setting parse_override(const KeyTable& table, std::string_view argument) {
  const std::string_view name = name_in_override(argument);
  if (name.empty()) {
    refuse("",
           fmt::format("{} is not of the form key=value. Write no blank around the =.", in_quotes(argument)));
  }
  Setting setting{.key = table.find(name)};
  if (setting.key == nullptr) refuse("", unknown_key_message(table, name));
  if (!trimmed(argument).starts_with('~'))
    setting.value = parse_value(setting, without_padding(argument.substr(argument.find('=') + 1)));
  return setting;
}

}  // namespace rlinsight::config
