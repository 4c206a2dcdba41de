#include "suggest.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/keys.h"

namespace rlinsight::config {
namespace {

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// A right word in the wrong section ("pipeline.rank_list") is many edits away, so it is looked for first.
std::string nearest_key(const KeyTable& table, std::string_view name) {
  std::vector<std::string> names;
  std::vector<std::string> same_ending;
  for (const Key& key : table.keys) {
    names.emplace_back(key.name);
    // "rank" means rank_list.
    if (last_part(key.name) == last_part(name) ||
        last_part(key.name) == std::string(last_part(name)) + "_list")
      same_ending.emplace_back(key.name);
  }
  const auto is_of_other_section = [&](const std::string& key) {
    return !key.starts_with(name.substr(0, name.find('.') + 1));
  };
  if (!std::ranges::all_of(same_ending, is_of_other_section)) std::erase_if(same_ending, is_of_other_section);
  std::string closest = nearest_word(name, names);
  const bool is_typo = edit_distance(lowercase(name.substr(0, kLongestEcho)), closest) <= 2;
  return is_typo || same_ending.empty() ? closest : nearest_word(name, same_ending);
}

}  // namespace

std::string unknown_key_message(const KeyTable& table, std::string_view name) {
  if (table.is_section(name)) {
    const std::string prefix = std::string(name) + '.';
    const auto first =
        std::ranges::find_if(table.keys, [&](const Key& key) { return key.name.starts_with(prefix); });
    return fmt::format("{} is a section and takes no value. Set one of its keys, such as {}.",
                       in_quotes(name), first->name);
  }
  const std::string nearest = nearest_key(table, name);
  return fmt::format("unknown key {}. Did you mean {}? See rlinsight --help {}.", in_quotes(name), nearest,
                     nearest.substr(0, nearest.find('.')));
}

}  // namespace rlinsight::config
