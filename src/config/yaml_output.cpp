#include <fmt/format.h>

#include <algorithm>

#include "resolver.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/config.h"
#include "rlinsight/config/keys.h"

namespace rlinsight {
namespace config {
namespace {

// True when no YAML reader would take the text for a number, a flag, null or syntax.
bool is_plain_word(std::string_view text) {
  const std::string word = lowercase(text);
  const bool starts_plainly =
      word.find_first_of("abcdefghijklmnopqrstuvwxyz/") == 0 || word.starts_with("./");
  return starts_plainly &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./") == std::string::npos &&
         !contains(" null true false yes no on off y n ", ' ' + word + ' ');
}

std::string double_quoted(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') out += '\\';
    out += letter;
  }
  // The escapes that printable() writes are also YAML's.
  return '"' + printable(out) + '"';
}

std::string yaml_scalar(Kind kind, const std::string& text) {
  const bool is_text = kind != Kind::Flag && kind != Kind::Integer && kind != Kind::Number;
  return is_text && !is_plain_word(text) ? double_quoted(escape_interpolations(text)) : text;
}

std::string yaml_value(const Key& key, std::vector<std::string> items) {
  if (items.empty() && key.name != kViewsKey) return "null";
  for (std::string& item : items) item = yaml_scalar(key.kind, item);
  return takes_list(key.kind) ? fmt::format("[{}]", joined(items, ", ")) : items.front();
}

}  // namespace
}  // namespace config

std::string Config::to_yaml() const {
  const std::vector<std::string> views(named_views_.begin(), named_views_.end());
  std::string out;
  std::vector<std::string_view> previous;
  for (const config::Key& key : table_->keys) {
    if (key.name == config::kPresetKey || key.name == config::kFileKey) continue;  // already merged in
    const std::vector<std::string_view> parts = split(key.name, '.');
    auto depth = static_cast<std::size_t>(std::ranges::mismatch(parts, previous).in1 - parts.begin());
    for (; depth + 1 < parts.size(); ++depth) out += fmt::format("{:{}}{}:\n", "", 2 * depth, parts[depth]);
    out += fmt::format("{:{}}{}: {}\n", "", 2 * depth, parts.back(),
                       config::yaml_value(key, key.name == config::kViewsKey ? views : list(key.name)));
    previous = parts;
  }
  return out;
}

}  // namespace rlinsight
