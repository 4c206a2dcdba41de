#include "rlinsight/config/config.h"

#include <fmt/format.h>

#include <algorithm>

#include "overrides.h"
#include "resolver.h"
#include "rlinsight/base/log.h"
#include "rlinsight/config/text_file.h"
#include "values.h"
#include "yaml_settings.h"

namespace rlinsight {
namespace config {
namespace {

Settings stacked(Settings lower, const Settings& upper) {
  lower.insert(lower.end(), upper.begin(), upper.end());
  return lower;
}

std::vector<std::string> items_of(Resolver& resolver, std::string_view key) {
  return resolver.value_of(*resolver.table().find(key)).value_or(std::vector<std::string>());
}

// Whether the layer's last setting of the key is not null.
bool sets(const Settings& layer, const Key& key) {
  const auto last = std::ranges::find(layer.rbegin(), layer.rend(), &key, &Setting::key);
  return last != layer.rend() && last->value.has_value();
}

Settings read_overrides(const KeyTable& table, const std::vector<std::string>& arguments) {
  Settings overrides;
  for (const std::string& argument : arguments) {
    Setting setting = parse_override(table, argument);
    // Replacing one value is routine, but whoever repeats these keys may expect them to add up.
    const bool looks_additive = setting.key->kind == Kind::Paths || setting.key->kind == Kind::Texts ||
                                setting.key->name == kFileKey || setting.key->name == kPresetKey;
    if (looks_additive && setting.value && sets(overrides, *setting.key)) {
      log::warning(fmt::format("{} is given more than once, and only the last counts. {}", setting.key->name,
                               takes_list(setting.key->kind) ? "Write [a,b] for both." : "Join the files."));
    }
    overrides.push_back(std::move(setting));
  }
  return overrides;
}

Settings read_user_file(const KeyTable& table, const Settings& overrides) {
  Resolver resolver(table, overrides);
  const std::vector<std::string> path = items_of(resolver, kFileKey);
  return path.empty() ? Settings()
                      : settings_in_yaml(table, read_text_file(path.front(), kFileKey), path.front());
}

// On the command line, pipeline.views alone chooses the views. In a file, it only replaces what that file's
// keys would choose. So `config_path=saved.yaml preset=memory` adds the memory view to the saved ones.
std::set<std::string> views_named(const Settings& file, const Settings& overrides, Resolver& resolver) {
  const KeyTable& table = resolver.table();
  const Key& views_key = *table.find(kViewsKey);
  const std::vector<std::string> listed = items_of(resolver, kViewsKey);
  std::set<std::string> views(listed.begin(), listed.end());
  if (sets(overrides, views_key)) return views;

  for (const std::string& preset : items_of(resolver, kPresetKey)) views.insert(preset);
  const bool file_keys_count = !sets(stacked(file, overrides), views_key);
  for (const Key& key : table.keys) {
    const auto view = table.view_of(key.name);
    if (!view) continue;
    const bool named_by_file = file_keys_count && sets(file, key) && !switches_off(file, *view);
    if (named_by_file || sets(overrides, key)) views.insert(*view);
  }
  return views;
}

template <typename Number>
Number required(const std::optional<Number>& parsed, std::string_view key) {
  if (!parsed)
    throw Error(fmt::format("{} has no value of the type asked for. Please report this bug.", key));
  return *parsed;
}

}  // namespace
}  // namespace config

Config Config::load(const config::KeyTable& table, const std::vector<std::string>& arguments) {
  const config::Settings overrides = config::read_overrides(table, arguments);
  const config::Settings file = config::read_user_file(table, overrides);
  config::Resolver resolver(table, config::stacked(file, overrides));

  Config merged;
  merged.table_ = &table;
  for (const config::Key& key : table.keys) merged.values_.emplace(key.name, resolver.value_of(key));
  merged.named_views_ = config::views_named(file, overrides, resolver);
  return merged;
}

std::vector<std::string> Config::list(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw Error(fmt::format("{} is not a key. Please report this bug.", key));
  return found->second.value_or(std::vector<std::string>());
}

bool Config::has(std::string_view key) const { return !list(key).empty(); }

std::string Config::text(std::string_view key) const { return has(key) ? list(key).front() : ""; }

bool Config::lists(std::string_view key, std::string_view item) const {
  const std::vector<std::string> items = list(key);
  return std::ranges::find(items, item) != items.end();
}

bool Config::flag(std::string_view key) const { return text(key) == "true"; }

std::int64_t Config::integer(std::string_view key) const { return static_cast<std::int64_t>(number(key)); }

double Config::number(std::string_view key) const {
  return config::required(config::parse_number(text(key)), key);
}

NumberSet Config::number_set(std::string_view key) const {
  return has(key) ? config::required(config::parse_number_set(text(key)), key) : NumberSet();
}

}  // namespace rlinsight
