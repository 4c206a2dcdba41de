#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "rlinsight/config/keys.h"
#include "support/config_fixture.h"

namespace rlinsight {

TEST(KeyTable, TheManualHoldsTheCurrentReference) {
  std::ostringstream manual;
  manual << std::ifstream(RLINSIGHT_SOURCE_DIR "/docs/configuration.md").rdbuf();
  std::string reference = "| Key | Default | Takes | Meaning |\n|---|---|---|---|\n";
  for (const config::Key& key : key_table().keys) {
    reference += fmt::format("| `{}` | `{}` | {} | {} |\n", key.name,
                             key.fallback.empty() ? "null" : key.fallback, accepted_values(key), key.help);
  }
  EXPECT_NE(manual.str().find("\n\n" + reference + "\n"), std::string::npos)
      << "Put this table into docs/configuration.md:\n\n"
      << reference;
}

TEST(KeyTable, EveryDefaultPassesItsOwnCheck) {
  for (const config::Key& key : key_table().keys) {
    if (key.fallback.empty()) continue;
    const Config config = load_config({std::string(key.name) + '=' + std::string(key.fallback)});
    EXPECT_THAT(config.list(key.name), ElementsAre(key.fallback));
  }
}

TEST(KeyTable, EveryPresetNamesItsViewAlone) {
  for (const std::string& name : key_table().find(config::kPresetKey)->choices) {
    EXPECT_THAT(load_config({"preset=" + name}).named_views(), ElementsAre(name));
  }
}

}  // namespace rlinsight
