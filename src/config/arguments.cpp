#include "rlinsight/config/arguments.h"

#include <fmt/format.h>

#include "grammar.h"
#include "resolver.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/text_file.h"
#include "yaml_settings.h"

namespace rlinsight::config {

std::string_view name_in_override(std::string_view argument) {
  std::string_view name = trimmed(argument.substr(0, argument.find('=')));
  const bool resets = name.starts_with('~') && !contains(name, "/");
  if (!resets && !contains(argument, "=")) return {};
  if (resets || name.starts_with('+')) name.remove_prefix(name.starts_with("++") ? 2 : 1);
  return name;
}

std::string literal_override(std::string_view key, const std::vector<std::string>& items) {
  std::vector<std::string> written;
  written.reserve(items.size());
  for (const std::string& item : items) written.push_back(escaped_in_quotes(escape_interpolations(item)));
  return fmt::format("{}=[{}]", key, joined(written, ","));
}

bool is_file_of_settings(const KeyTable& table, const std::string& path) {
  try {
    return !settings_in_yaml(table, read_text_file(path, kFileKey), path).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace rlinsight::config
