#include "wire_forms.h"

namespace rlinsight::wire {

Form<StackTree>::Plain Form<StackTree>::pack(const StackTree& tree) {
  Plain plain{.nodes = tree.nodes()};
  for (std::uint32_t function = 0; function < tree.function_count(); ++function) {
    const FrameName frame = tree.name_of(function);
    plain.functions.emplace_back(frame.name, frame.file);
  }
  return plain;
}

StackTree Form<StackTree>::unpack(const Plain& plain) {
  StackTree tree;
  for (const auto& [name, file] : plain.functions) tree.copied_function({name, file});
  for (const FlameNode& node : plain.nodes) {
    // The index would grow to any parent's number.
    if (node.parent != FlameNode::kNoParent && node.parent >= tree.nodes().size()) damaged();
    tree.child(node.parent, node.function);
  }
  return tree;
}

GroupPool Form<GroupPool>::unpack(const std::vector<FlameGroup>& groups) {
  GroupPool pool;
  for (const FlameGroup& group : groups) pool.intern(group);
  return pool;
}

}  // namespace rlinsight::wire
