#include "support/config_fixture.h"

namespace rlinsight {

class StageFile : public ConfigFixture {
 protected:
  std::string stages(std::string_view text) { return file(text, "timeline.parser.stage_table"); }
};

TEST_F(StageFile, ExtendsTheBuiltInNames) {
  const StageTable table = stage_table_of(load_config({stages(R"(
reward:
  names: score
  driver_names: [rew]
actor_update:
  names: [policy_step]
checkpoint:
)")}));
  EXPECT_EQ(table.stage_of("update_actor"), "actor_update");
  EXPECT_EQ(table.stage_of("policy_step"), "actor_update");
  EXPECT_EQ(table.stage_of("score"), "reward");
  EXPECT_EQ(table.stage_of("rew"), "reward");
  EXPECT_FALSE(table.is_known("rew"));
  EXPECT_TRUE(table.is_known("checkpoint"));
  EXPECT_FALSE(stage_table_of(load_config({})).is_known("checkpoint"));
}

TEST_F(StageFile, RefusesOtherShapes) {
  EXPECT_THAT(refusal({stages("reward:\n  name: [a]\n")}),
              HasSubstr("run.yaml:2: unknown key 'name'. Did you mean names?"));
  EXPECT_THAT(refusal({stages("reward: [a]\n")}), HasSubstr("Write names: [a, b]"));
  EXPECT_THAT(refusal({stages("a:\n  names: [x-y]\nb:\n  names: [x_y]\n")}),
              HasSubstr("run.yaml:3: 'x_y' names both 'a' and 'b'"));
  EXPECT_THAT(refusal({"timeline.parser.stage_table=missing.yaml"}),
              HasSubstr("Point timeline.parser.stage_table at"));
}

}  // namespace rlinsight
