#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/config.h"
#include "rlinsight/config/refusal.h"
#include "rlinsight/config/text_file.h"
#include "rlinsight/config/yaml_tree.h"

namespace rlinsight {
namespace embedded {
std::string_view kernels_yaml();
}  // namespace embedded

namespace config {
namespace {

void append_kernels(const std::string& text, std::string_view file, KernelTable& table) {
  std::vector<KernelRule> rules;
  const YamlNode document = parse_yaml(text, file);
  for (const YamlNode& list : document.children) {
    const std::string kind = lowercase(list.name);
    if (kind != "communication" && kind != "compute") {
      refuse(place_of(list, file),
             fmt::format("unknown key {}. Did you mean {}? A kernel table takes communication and compute.",
                         in_quotes(list.name), nearest_word(kind, {"communication", "compute"})));
    }
    for (const std::string& word : scalars_of(list, list.name, file)) {
      if (trimmed(word).empty()) refuse(place_of(list, file), "a name is empty. Fill it in or remove it.");
      rules.push_back({std::string(trimmed(word)), kind == "communication"});
    }
  }
  // The exceptions win, wherever they stand in the file.
  std::ranges::stable_partition(rules, &KernelRule::communicates);
  table.rules.insert(table.rules.end(), rules.begin(), rules.end());
}

}  // namespace
}  // namespace config

KernelTable load_kernel_table(const Config& config, std::string_view key) {
  KernelTable table;
  config::append_kernels(std::string(embedded::kernels_yaml()), "kernels.yaml", table);
  for (const std::string& path : config.list(key))
    config::append_kernels(config::read_text_file(path, key), path, table);
  return table;
}

}  // namespace rlinsight
