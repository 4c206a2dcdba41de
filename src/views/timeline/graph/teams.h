#pragma once

#include <functional>
#include <set>
#include <vector>

#include "call_joiner.h"

namespace rlinsight {

// Channels that pair up with one of them, their leader.
struct Team {
  const Channel* leader = nullptr;
  std::vector<std::pair<const Channel*, Pairing>> others;
  std::set<std::uint32_t> lanes;
};

using MayJoin = std::function<bool(const Channel& leader, const Channel& other, const Pairing&)>;

// Those of two or more channels. If `may_join` is set, they must pass it, and agree as well as any do.
std::vector<Team> teams_of(const std::vector<Channel>& channels, Kinship kinship, const CallJoiner& joiner,
                           const MayJoin& may_join);

}  // namespace rlinsight
