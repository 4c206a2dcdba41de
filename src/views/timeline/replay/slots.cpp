// As a compiler assigns registers: going backwards, a node takes a slot at the last edge from it, and gives
// it up at the node itself.
#include "slots.h"

namespace rlinsight::replay {
namespace {

void set_outlets(Flow& flow) {
  for (std::size_t section = 1; section < flow.sections.size(); ++section)
    flow.sections[section - 1].outlet = flow.sections[section].first_node - 1;
  std::size_t end = flow.sections.size();
  for (std::size_t index = flow.stretches.size(); index-- > 0;) {
    flow.sections[end - 1].outlet = flow.stretches[index].returned;
    end = flow.stretches[index].first_section;
  }
}

}  // namespace

void assign_slots(Flow& flow) {
  constexpr std::uint32_t kNoSlot = 0xFFFFFFFF;
  flow.slots.assign(flow.times.size(), kNoSlot);
  std::vector<std::uint32_t> vacant;
  const auto take_slot = [&](std::uint32_t node) {
    if (flow.slots[node] != kNoSlot) return;
    if (vacant.empty()) vacant.push_back(flow.slot_count++);
    flow.slots[node] = vacant.back();
    vacant.pop_back();
  };
  for (auto node = static_cast<std::uint32_t>(flow.times.size()); node-- > 0;) {
    take_slot(node);
    vacant.push_back(flow.slots[node]);
    for (const Edge& edge : flow.edges.into(node)) take_slot(edge.from);
    for (const Edition& edition : flow.editions) {
      for (const Edge& edge : edition.edges.into(node)) take_slot(edge.from);
    }
  }
  set_outlets(flow);
}

}  // namespace rlinsight::replay
