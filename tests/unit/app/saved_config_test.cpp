#include <rapidcheck.h>

#include "rlinsight/config/keys.h"
#include "support/config_fixture.h"

namespace rlinsight {

using SavedConfig = ConfigFixture;

TEST_F(SavedConfig, LoadsToTheSameRun) {
  const std::vector<Strings> runs = {
      {},
      {"preset=timeline"},
      {"input.path=[a b,007,'null','?\?\?']", "input.rank_list=0-7,16", "output.path=no", "pipeline.jobs=3"},
      {"timeline.visualizer.type=png,csv", "timeline.visualizer.scale=1.25", "timeline.parser.role=a,b",
       "gate.rules=['a[0].b<=5', 'c>=1,5']", "baseline.min_delta_ms=1e-7"},
  };
  for (const Strings& arguments : runs) {
    const Config first = load_config(arguments);
    const Config second = load_config({file(first.to_yaml())});
    EXPECT_EQ(second.named_views(), first.named_views());
    for (const config::Key& key : key_table().keys) {
      if (key_table().is_section(key.name.substr(0, key.name.find('.'))) && key.name != config::kViewsKey) {
        EXPECT_EQ(second.list(key.name), first.list(key.name)) << key.name;
      }
    }
  }
}

TEST_F(SavedConfig, KeepsAnyPath) {
  const Strings pieces = {"a",        "\\",     "${",   "}",    "'", "\"", ": ", " #", ",",
                          "[",        "]",      "\n",   "\t",   " ", "-",  "é",  "算", "\xC2\x85",
                          "\xC2\x9B", "\u2028", "\x1B", "null", "*", "&",  "?",  "0"};
  EXPECT_TRUE(rc::check([&] {
    std::string path;
    for (const std::string& piece :
         *rc::gen::nonEmpty(rc::gen::container<Strings>(rc::gen::elementOf(pieces)))) {
      path += piece;
    }
    const ScopedVariable variable("RLI_PATH", path.c_str());
    const Config saved = load_config({file(load_config({"input.path=${oc.env:RLI_PATH}"}).to_yaml())});
    RC_ASSERT(saved.list("input.path") == Strings{path});
  }));
}

}  // namespace rlinsight
