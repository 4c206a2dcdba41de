#include "rlinsight/config/keys.h"

#include <algorithm>

namespace rlinsight::config {

const Key* KeyTable::find(std::string_view name) const {
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

std::optional<std::string> KeyTable::view_of(std::string_view name) const {
  const auto found = std::ranges::find(views, name.substr(0, name.find('.')));
  return found == views.end() ? std::nullopt : std::optional(*found);
}

bool KeyTable::is_section(std::string_view name) const {
  const std::string prefix = std::string(name) + '.';
  return std::ranges::any_of(keys, [&](const Key& key) { return key.name.starts_with(prefix); });
}

bool takes_list(Kind kind) {
  return kind == Kind::Choices || kind == Kind::Names || kind == Kind::Paths || kind == Kind::Texts;
}

}  // namespace rlinsight::config
