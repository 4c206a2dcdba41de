#include "resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "grammar.h"
#include "rlinsight/base/text.h"
#include "suggest.h"
#include "values.h"

namespace rlinsight::config {
namespace {

constexpr int kDeepestDefault = 32;
// With a=${b}${b}, b=${c}${c} and so on, the length doubles at each key.
constexpr std::size_t kLargestExpansion = std::size_t{4} << 20U;

std::size_t trailing_backslashes(std::string_view text) {
  return text.size() - (text.find_last_not_of('\\') + 1);
}

// ${.path} is a sibling of the key that holds it, and each further dot goes up one section.
std::string absolute_name(std::string_view holder, std::string_view reference) {
  if (!reference.starts_with('.')) return std::string(reference);
  for (; reference.starts_with('.'); reference.remove_prefix(1)) {
    const std::size_t dot = holder.rfind('.');
    holder = holder.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return holder.empty() ? std::string(reference) : fmt::format("{}.{}", holder, reference);
}

void check_expansion(const Setting& setting, std::size_t bytes) {
  if (bytes > kLargestExpansion) refuse(setting, "the value grows beyond 4 MiB. Use fewer interpolations.");
}

}  // namespace

Resolver::Resolver(const KeyTable& table, const Settings& settings) : table_(table) {
  for (const Key& key : table.keys) winners_[&key] = {.key = &key};
  for (const Setting& setting : settings) winners_[setting.key] = setting;
}

const Value& Resolver::value_of(const Key& key) {
  if (const auto known = resolved_.find(&key); known != resolved_.end()) return known->second;
  Setting setting = winners_.at(&key);
  if (const auto start = std::ranges::find(in_progress_, key.name); start != in_progress_.end()) {
    refuse(setting, fmt::format("the interpolations form a cycle: {} -> {}. Give one of them a plain value.",
                                joined({start, in_progress_.end()}, " -> "), key.name));
  }
  in_progress_.emplace_back(key.name);
  setting.value = expand_items(setting);
  in_progress_.pop_back();
  return resolved_[&key] = checked_value(setting);
}

Value Resolver::expand_items(const Setting& setting) {
  if (!setting.value) return std::nullopt;
  if (setting.value->size() == 1) return expand(setting, setting.value->front(), 0);
  std::vector<std::string> items;
  std::size_t bytes = 0;
  for (const std::string& written : *setting.value) {
    const Value value = expand(setting, written, 0);
    if (!value) refuse(setting, fmt::format("the item {} is null. Set it or remove it.", in_quotes(written)));
    for (const std::string& item : *value) bytes += items.emplace_back(item).size() + 1;
    check_expansion(setting, bytes);
  }
  return items;
}

Value Resolver::expand(const Setting& setting, std::string_view text, int depth) {
  const std::size_t whole_size = text.size();
  std::string out;
  for (std::size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    // Before ${, a pair of backslashes stands for one, and an odd one makes the ${ plain text.
    const std::size_t backslashes = trailing_backslashes(text.substr(0, start));
    out += text.substr(0, start - (backslashes + 1) / 2);
    text.remove_prefix(start);
    if (backslashes % 2 == 1) {
      out += "${";
      text.remove_prefix(2);
      continue;
    }
    const std::size_t close = closing_index(text.substr(1));
    if (close == std::string_view::npos) {
      refuse(setting, fmt::format("{} lacks its closing brace. Add it, or write \\${{ for plain text.",
                                  in_quotes(text)));
    }
    const std::string_view interpolation = text.substr(0, close + 2);
    Value value = evaluate(setting, trimmed(text.substr(2, close - 1)), depth);
    if (interpolation.size() == whole_size) return value;
    if (!value || value->size() != 1) {
      refuse(setting, fmt::format("{} is {}, so it cannot be part of a text. Give it a single value.",
                                  in_quotes(interpolation), value ? "a list" : "null"));
    }
    out += value->front();
    check_expansion(setting, out.size());
    text.remove_prefix(interpolation.size());
  }
  return std::vector{out.append(text)};
}

Value Resolver::evaluate(const Setting& setting, std::string_view expression, int depth) {
  const std::size_t colon = expression.find(':');
  if (colon == std::string_view::npos) {
    const std::string name = absolute_name(setting.key->name, expression);
    if (const Key* key = table_.find(name)) return value_of(*key);
    refuse(setting, fmt::format("in ${{...}}, {} An environment variable is written ${{oc.env:NAME}}.",
                                unknown_key_message(table_, name)));
  }
  if (trimmed(expression.substr(0, colon)) != "oc.env") {
    refuse(setting, fmt::format("unknown resolver {}. Write ${{other.key}} or ${{oc.env:NAME,default}}.",
                                in_quotes(expression.substr(0, colon))));
  }
  return environment_value(setting, expression.substr(colon + 1), depth);
}

Value Resolver::environment_value(const Setting& setting, std::string_view arguments, int depth) {
  const std::size_t comma = arguments.find(',');
  const std::string name = unescaped(trimmed(arguments.substr(0, comma)));
  if (const char* value = std::getenv(name.c_str())) return std::vector<std::string>{value};
  if (comma == std::string_view::npos) {
    refuse(setting, fmt::format("the environment variable {} is not set. Set it, or give a default: "
                                "${{oc.env:NAME,default}}.",
                                in_quotes(name)));
  }
  if (depth == kDeepestDefault) {
    refuse(setting, fmt::format("defaults are nested more than {} deep. Use fewer.", kDeepestDefault));
  }
  const std::string_view fallback = without_padding(arguments.substr(comma + 1));
  return spells_null(fallback) ? std::nullopt : expand(setting, unescaped(fallback), depth + 1);
}

std::string escape_interpolations(std::string_view literal) {
  std::string out;
  for (std::size_t i = 0; i < literal.size(); ++i) {
    if (literal.substr(i).starts_with("${")) out.append(trailing_backslashes(out) + 1, '\\');
    out += literal[i];
  }
  return out;
}

}  // namespace rlinsight::config
