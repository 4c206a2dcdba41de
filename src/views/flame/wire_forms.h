#pragma once

#include "rlinsight/cluster/wire.h"
#include "stack_profile.h"

// The classes of a StackProfile keep an index. Only their contents are sent.
namespace rlinsight::wire {

template <>
struct Form<StackTree> {
  struct Plain {
    std::vector<std::pair<std::string, std::string>> functions;  // name and file
    std::vector<FlameNode> nodes;
  };
  static Plain pack(const StackTree& tree);
  static StackTree unpack(const Plain& plain);
};

template <>
struct Form<StackTally> {
  static std::vector<FlameWeight> pack(const StackTally& tally) { return tally.weights(); }
  static StackTally unpack(std::vector<FlameWeight> weights) { return StackTally(std::move(weights)); }
};

template <>
struct Form<GroupPool> {
  static std::vector<FlameGroup> pack(const GroupPool& pool) { return pool.groups(); }
  static GroupPool unpack(const std::vector<FlameGroup>& groups);
};

}  // namespace rlinsight::wire
