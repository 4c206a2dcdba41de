#include "holders.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "sites.h"

namespace rlinsight::device_memory {
namespace {

using HolderGroups = std::unordered_map<std::uint64_t, MemoryHolder>;

void add_to_group(HolderGroups& groups, const MemoryHolder& more) {
  MemoryHolder& group = groups[std::uint64_t{more.op} << 32U | more.stack];
  group = {more.op, more.stack, group.blocks + more.blocks, group.bytes + more.bytes};
}

std::vector<MemoryHolder> largest_groups(const HolderGroups& groups) {
  std::vector<MemoryHolder> list;
  list.reserve(groups.size());
  for (const auto& [key, group] : groups) list.push_back(group);
  std::ranges::sort(list, {},
                    [](const MemoryHolder& one) { return std::tuple(-one.bytes, one.op, one.stack); });
  return {list.begin(), list.begin() + static_cast<std::ptrdiff_t>(std::min(list.size(), kListedHolders))};
}

MemorySite largest_site(const MemoryCapture& capture, const HolderGroups& by_stack) {
  std::map<std::string, std::int64_t> sites;
  for (const auto& [key, group] : by_stack) sites[site_name(capture, group.op, group.stack)] += group.bytes;
  MemorySite largest;
  for (const auto& [name, bytes] : sites) {
    if (bytes > largest.bytes) largest = {name, bytes};
  }
  return largest;
}

template <typename Counts>
MemoryHolders holders_among(const MemoryCapture& capture, const Counts& counts) {
  HolderGroups by_stack;
  for (const Allocation& block : capture.allocations) {
    if (counts(block)) add_to_group(by_stack, {block.op, block.stack, 1, block.size});
  }
  MemoryHolders holders;
  HolderGroups by_op;
  for (const auto& [key, group] : by_stack) {
    add_to_group(by_op, {group.op, 0, group.blocks, group.bytes});
    holders.blocks += group.blocks;
    holders.bytes += group.bytes;
  }
  holders.by_op = largest_groups(by_op);
  holders.by_stack = largest_groups(by_stack);
  holders.largest_site = largest_site(capture, by_stack);
  return holders;
}

bool holds_at(const Allocation& block, Nanos time) {
  return block.live_at(time) && !block.is_nameless_and_old();
}

void find_holders_of_peak(MemoryCapture& capture) {
  const auto is_holder = [&](const Allocation& block) { return holds_at(block, capture.peak_time); };
  capture.at_peak = holders_among(capture, is_holder);

  std::int64_t left = capture.held_before;
  for (const Allocation& block : capture.allocations) {
    if (block.start != kBeforeCapture) break;
    if (block.end <= capture.peak_time || is_holder(block)) left -= block.size;
  }
  // Ascend does not list the frees of blocks from before the capture. But if the level fell to 3 GiB before
  // the peak, at most 3 GiB of them are left.
  for (const MemoryLevel& level : capture.levels) {
    if (level.time > capture.peak_time) break;
    left = std::min(left, level.allocated);
  }
  const std::int64_t unexplained = std::max<std::int64_t>(capture.peak_allocated - capture.at_peak.bytes, 0);
  capture.held_before_at_peak = std::clamp<std::int64_t>(left, 0, unexplained);
  capture.unlisted_at_peak = unexplained - capture.held_before_at_peak;
}

}  // namespace

void find_holders(MemoryCapture& capture) {
  if (capture.peak_is_untimed) {
    capture.unlisted_at_peak = capture.peak_allocated;
  } else {
    find_holders_of_peak(capture);
  }
  capture.never_freed = holders_among(capture, [](const Allocation& block) {
    return block.start != kBeforeCapture && block.end == kNeverFreed;
  });
  if (capture.out_of_memory.empty()) return;
  const Nanos refused = capture.out_of_memory.front().time;
  capture.largest_at_refusal = holders_among(capture, [refused](const Allocation& block) {
                                 return holds_at(block, refused);
                               }).largest_site;
}

}  // namespace rlinsight::device_memory
