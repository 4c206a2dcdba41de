#include "yaml_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/config/yaml_tree.h"
#include "suggest.h"

namespace rlinsight::config {
namespace {

struct Leaf {
  std::string name;  // with dots
  const YamlNode* node;
};

void collect_leaves(const KeyTable& table, const YamlNode& node, const std::string& name,
                    std::vector<Leaf>& leaves) {
  if (node.shape == YamlNode::Shape::Map && !node.children.empty() && table.find(name) == nullptr) {
    for (const YamlNode& entry : node.children) collect_leaves(table, entry, name + '.' + entry.name, leaves);
  } else {
    leaves.push_back({name, &node});
  }
}

std::vector<Leaf> leaves_of(const KeyTable& table, const YamlNode& document) {
  std::vector<Leaf> leaves;
  for (const YamlNode& entry : document.children) {
    const bool holds_anchors = entry.name.starts_with("x-") || entry.name.starts_with('_');
    if (!holds_anchors) collect_leaves(table, entry, entry.name, leaves);
  }
  return leaves;
}

std::string parser_type_key(std::string_view view) { return fmt::format("{}.parser.type", view); }

bool sets_nothing(const KeyTable& table, const Leaf& leaf) {
  const YamlNode& node = *leaf.node;
  if (table.is_section(leaf.name)) return node.shape != YamlNode::Shape::Scalar && node.children.empty();
  // OmegaConf's mark for a value that is still to be given.
  return node.text == "???" && !node.quoted && table.find(leaf.name) != nullptr;
}

Setting setting_from(const KeyTable& table, const Leaf& leaf, std::string_view file) {
  Setting setting{.key = table.find(leaf.name), .origin = place_of(*leaf.node, file)};
  if (setting.key == nullptr) refuse(setting.origin, unknown_key_message(table, leaf.name));
  if (leaf.name == kFileKey) refuse(setting, "one file cannot load another. Copy its keys into this one.");
  if (leaf.node->shape != YamlNode::Shape::Null) setting.value = scalars_of(*leaf.node, leaf.name, file);
  return setting;
}

}  // namespace

Settings settings_in_yaml(const KeyTable& table, const std::string& text, std::string_view file) {
  const YamlNode document = parse_yaml(text, file);
  std::vector<Leaf> leaves = leaves_of(table, document);
  Settings settings;
  for (const Leaf& leaf : leaves) {
    if (sets_nothing(table, leaf)) continue;
    Setting setting = setting_from(table, leaf, file);
    // A key can be spelled both nested and with dots.
    if (const auto first = std::ranges::find(settings, setting.key, &Setting::key); first != settings.end()) {
      refuse(setting, fmt::format("it is already set at {}. Keep one of the two.", first->origin));
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

bool switches_off(const Settings& file_settings, std::string_view view) {
  const auto found = std::ranges::find(file_settings, parser_type_key(view),
                                       [](const Setting& one) { return one.key->name; });
  return found != file_settings.end() && !found->value;
}

}  // namespace rlinsight::config
