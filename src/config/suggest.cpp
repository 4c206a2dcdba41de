#include "suggest.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "keys.h"
#include "rlinsight/base/text.h"

namespace rlinsight::config {
namespace {

constexpr std::size_t kLongestEcho = 120;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// A right word in the wrong section ("timeline.width") is many edits away, so it is looked for first.
std::string nearest_key(std::string_view name) {
  std::vector<std::string> names;
  std::vector<std::string> same_ending;
  for (const Key& key : all_keys()) {
    names.emplace_back(key.name);
    if (last_part(key.name) == last_part(name)) same_ending.emplace_back(key.name);
  }
  std::string closest = nearest(name, names);
  const bool is_typo = edit_distance(lowercase(name.substr(0, kLongestEcho)), closest) <= 2;
  return is_typo || same_ending.empty() ? closest : nearest(name, same_ending);
}

}  // namespace

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = lowercase(word.substr(0, kLongestEcho));
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return edit_distance(wanted, lowercase(candidate));
  });
}

std::string unknown_key_message(std::string_view name) {
  if (const View* view = view_of(name); view != nullptr && view->preset == nullptr) {
    return fmt::format("{} belongs to the {} view, which this version does not have. Remove it.",
                       in_quotes(name), view->name);
  }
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
