#include <gtest/gtest.h>

#include <map>

#include "rlinsight/base/text.h"
#include "views/flame/flame_builder.h"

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
  builder.add(std::move(profile), {}, false, diagnostics);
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

TEST(Flame, CountersInNamesDoNotSplitAFunction) {
  const Flame flame = flame_of({{"micro_batch0;aten::to, op_id = 7", 1},
                                {"micro_batch12;aten::to, seq = 4, op_id = 9, sizes = [[2]]", 2},
                                {"micro_batch_size", 4},
                                {"execute_context_0(0)_generation_8(8)", 8},
                                {"execute_context_1(512)_generation_7(7)", 16}});
  std::map<std::string, double> totals;
  for (const FlameFunction& function : flame.functions) totals[function.name] = function.total;
  const std::map<std::string, double> expected{
      {"micro_batch", 3}, {"aten::to", 3}, {"micro_batch_size", 4}, {"execute_context_generation", 24}};
  EXPECT_EQ(totals, expected);
}

TEST(Flame, ExportedStacksNameFunctionsAsTracesDo) {
  for (const auto& [exported, traced] :
       {std::pair("nn.Module:_Linear_12", "nn.Module: Linear"),
        std::pair("<built-in_function_layer_norm>", "<built-in function layer_norm>"),
        std::pair("<built-in_method_add__of_Tensor_object_at_0x7f>",
                  "<built-in method add_ of Tensor object>")}) {
    const Flame flame = flame_of({{exported, 1}, {traced, 1}});
    ASSERT_EQ(flame.functions.size(), 1U) << exported;
    EXPECT_EQ(flame.functions[0].name, traced);
  }
}

TEST(Flame, HotSpotsPassOverAThreadThatOnlyWaits) {
  const Flame flame = flame_of({{"thread;wait;wait", 60},
                                {"main;step;pad;copy", 20},
                                {"main;step;model", 12},
                                {"main;step;log", 1},
                                {"main;step;stack;copy", 7}});
  ASSERT_EQ(flame.hot_spots.size(), 2U);
  EXPECT_EQ(flame.hot_spots[0].message,
            "step takes 40.0% of the whole, with 20.0% in pad, 12.0% in model, 7.0% in stack.");
  EXPECT_EQ(flame.functions[flame.hot_spots[0].function].name, "pad");
  EXPECT_EQ(
      flame.hot_spots[1].message,
      "copy takes 27.0% of the whole without its callees, the most of any function outside sleeping threads; "
      "74.1% of that is in calls from pad.");
}

TEST(Flame, AThreadThatAlsoWorksIsNamedForItsWaits) {
  const Flame flame = flame_of({{"main;next;wait", 95}, {"main;step", 5}, {"loader;decode", 20}});
  EXPECT_EQ(flame.functions[flame.hot_spots.back().function].name, "wait");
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
