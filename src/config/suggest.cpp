#include "suggest.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/keys.h"

namespace rlinsight::config {
namespace {

constexpr std::size_t kLongestEcho = 120;

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// A right word in the wrong section ("timeline.width") is many edits away, so it is looked for first.
std::string nearest_key(std::string_view name) {
  std::vector<std::string> names;
  std::vector<std::string> same_ending;
  for (const Key& key : all_keys()) {
    names.emplace_back(key.name);
    if (last_part(key.name) == last_part(name)) same_ending.emplace_back(key.name);
  }
  std::string closest = nearest_word(name, names);
  const bool is_typo = edits_between(lowercase(name.substr(0, kLongestEcho)), closest) <= 2;
  return is_typo || same_ending.empty() ? closest : nearest_word(name, same_ending);
}

}  // namespace

std::string unknown_key_message(std::string_view name) {
  if (is_section(name)) {
    const std::string prefix = std::string(name) + '.';
    const auto first =
        std::ranges::find_if(all_keys(), [&](const Key& key) { return key.name.starts_with(prefix); });
    return fmt::format("{} is a section and takes no value. Set one of its keys, such as {}.",
                       in_quotes(name), first->name);
  }
  return fmt::format("unknown key {}. Did you mean {}? --help lists all keys.", in_quotes(name),
                     nearest_key(name));
}

std::string in_quotes(std::string_view text) {
  return fmt::format("'{}'", shortened(printable(text), kLongestEcho));
}

}  // namespace rlinsight::config
