#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rlinsight/base/nearest.h"
#include "rlinsight/config/config.h"
#include "rlinsight/config/refusal.h"
#include "rlinsight/config/text_file.h"
#include "rlinsight/config/yaml_tree.h"
#include "setting.h"

namespace rlinsight {
namespace embedded {
std::string_view stages_yaml();
}  // namespace embedded

namespace config {
namespace {

StageEntry stage_entry(const YamlNode& stage, std::string_view file) {
  if (stage.shape != YamlNode::Shape::Map && stage.shape != YamlNode::Shape::Null) {
    refuse(place_of(stage, file), fmt::format("the stage {} takes keys, not a value. Write names: [a, b] on "
                                              "an indented line below it.",
                                              in_quotes(stage.name)));
  }
  StageEntry entry{.stage = stage.name};
  for (const YamlNode& field : stage.children) {
    if (field.name != "names" && field.name != "driver_names") {
      refuse(place_of(field, file),
             fmt::format("unknown key {}. Did you mean {}? A stage takes names and driver_names.",
                         in_quotes(field.name), nearest_word(field.name, {"names", "driver_names"})));
    }
    (field.name == "names" ? entry.names : entry.driver_names) = scalars_of(field, field.name, file);
  }
  return entry;
}

// Refuses a name that one file gives to two stages, since the later line would silently win.
void claim_names(const StageEntry& entry, const std::string& place,
                 std::map<std::string, std::string>& stage_by_name) {
  for (const auto& names : {std::vector{entry.stage}, entry.names, entry.driver_names}) {
    for (std::string name : names) {
      if (name.empty()) refuse(place, "a name is empty. Fill it in or remove it.");
      std::ranges::replace(name, '-', '_');
      const std::string& owner = stage_by_name.emplace(name, entry.stage).first->second;
      if (owner == entry.stage) continue;
      refuse(place, fmt::format("{} names both {} and {}. Keep it in one stage.", in_quotes(name),
                                in_quotes(owner), in_quotes(entry.stage)));
    }
  }
}

void append_stages(const std::string& text, std::string_view file, std::vector<StageEntry>& entries) {
  const YamlNode document = parse_yaml(text, file);
  std::map<std::string, std::string> stage_by_name;
  for (const YamlNode& stage : document.children) {
    claim_names(entries.emplace_back(stage_entry(stage, file)), place_of(stage, file), stage_by_name);
  }
}

}  // namespace
}  // namespace config

StageTable load_stage_table(const Config& config, std::string_view key) {
  std::vector<StageEntry> entries;
  config::append_stages(std::string(embedded::stages_yaml()), "stages.yaml", entries);
  for (const std::string& path : config.list(key)) {
    config::append_stages(config::read_text_file(path, key), path, entries);
  }
  return StageTable(std::move(entries));
}

}  // namespace rlinsight
