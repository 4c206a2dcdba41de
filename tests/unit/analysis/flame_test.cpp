#include "rlinsight/analysis/flame.h"

#include <gtest/gtest.h>

#include "rlinsight/base/text.h"

namespace rlinsight::flame_test {
namespace {

std::string parts_of(std::string_view text) {
  const FrameName frame = text_frame(text);
  return std::string(frame.name) + "|" + std::string(frame.file);
}

Flame flame_of(std::initializer_list<std::pair<std::string_view, double>> stacks) {
  StackProfile profile;
  for (const auto& [stack, samples] : stacks) {
    std::uint32_t node = FlameNode::kNoParent;
    for (const std::string_view name : split(stack, ';'))
      node = profile.tree.child(node, profile.tree.function({name}));
    profile.weights[FlameUnit::Samples].add({node, profile.groups.intern({}), samples});
  }
  FlameBuilder builder;
  Diagnostics diagnostics;
  builder.add(profile, {}, false, diagnostics);
  return builder.finish(diagnostics);
}

TEST(Flame, SplitsFramesIntoFunctionAndFile) {
  EXPECT_EQ(parts_of("step (train.py:12)"), "step|train.py");
  EXPECT_EQ(parts_of("step (C:\\Programs (x86)\\train.py)"), "step|C:\\Programs (x86)\\train.py");
  EXPECT_EQ(parts_of("train.py(12): step"), "step|train.py");
  EXPECT_EQ(parts_of("train.py(12):___call__"), "__call__|train.py");
  EXPECT_EQ(parts_of("operator()(int)"), "operator()(int)|");
}

TEST(Flame, ObjectAddressesDoNotSplitAFunction) {
  const Flame flame = flame_of({{"<method get at 0x7f01>", 1}, {"<method get at 0x7f02>", 2}});
  ASSERT_EQ(flame.functions.size(), 1U);
  EXPECT_EQ(flame.functions[0].name, "<method get>");
  EXPECT_EQ(flame.functions[0].self, 3);
}

TEST(Flame, MutualRecursionCountsOnce) {
  const Flame flame = flame_of({{"a;b;a;b", 1}, {"b;a", 2}, {"a", 4}});
  ASSERT_EQ(flame.functions.size(), 2U);
  EXPECT_EQ(flame.functions[0].total, 7);
  EXPECT_EQ(flame.functions[0].self, 6);
  EXPECT_EQ(flame.functions[1].total, 3);
}

TEST(Flame, NodesAreDepthFirstByName) {
  const Flame flame = flame_of({{"z", 1}, {"m;y", 1}, {"m;x;k", 1}, {"unsampled", 0}});
  std::string order;
  for (const FlameNode& node : flame.nodes) order += flame.functions[node.function].name;
  EXPECT_EQ(order, "mxkyz");
}

}  // namespace
}  // namespace rlinsight::flame_test
