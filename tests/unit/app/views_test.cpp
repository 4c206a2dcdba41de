#include "app/views.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "rlinsight/app/keys.h"

namespace rlinsight {

TEST(Views, OwnTheirKeysAndHaveTheFiltersOfEveryView) {
  for (const View& view : all_views()) {
    const std::string prefix = std::string(view.name) + '.';
    for (const config::Key& key : view.keys) EXPECT_THAT(key.name, ::testing::StartsWith(prefix));
    for (const char* key : {"parser.type", "parser.step", "parser.role"})
      EXPECT_NE(key_table().find(prefix + key), nullptr) << prefix << key;
  }
}

TEST(Views, HaveEachKindOfFindingInTheManual) {
  std::ostringstream manual;
  for (const auto& page : std::filesystem::directory_iterator(RLINSIGHT_SOURCE_DIR "/docs")) {
    if (page.path().extension() == ".md") manual << std::ifstream(page.path()).rdbuf();
  }
  for (const View& view : all_views()) {
    for (const FindingKind* kind : view.finding_kinds)
      EXPECT_NE(manual.str().find('`' + std::string(kind->name) + '`'), std::string::npos) << kind->name;
  }
}

}  // namespace rlinsight
