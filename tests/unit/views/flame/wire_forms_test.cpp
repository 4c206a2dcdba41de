#include "views/flame/wire_forms.h"

#include <gtest/gtest.h>

namespace rlinsight {

TEST(Wire, BuildsIndexesAgain) {
  StackProfile profile;
  const std::uint32_t outer =
      profile.tree.child(FlameNode::kNoParent, profile.tree.function({"fit", "a.py"}));
  profile.tree.child(outer, profile.tree.function({"step", ""}));
  auto copy = wire::decode<StackProfile>(wire::encode(profile));
  EXPECT_EQ(copy.tree.function({"step", ""}), 1U);
  EXPECT_EQ(copy.tree.child(0, 1), 1U);
  EXPECT_EQ(copy.tree.name_of(0).file, "a.py");
}

TEST(Wire, FunctionsWhoseNamesEndInANumberStayApart) {
  StackTree tree;
  for (const char* name : {"nn.Module: Block_1_0", "nn.Module: Block_2_0", "step"}) tree.function({name});
  const auto copy = wire::decode<StackTree>(wire::encode(tree));
  ASSERT_EQ(copy.function_count(), 3U);
  EXPECT_EQ(copy.name_of(1).name, "nn.Module: Block_2");
}

}  // namespace rlinsight
