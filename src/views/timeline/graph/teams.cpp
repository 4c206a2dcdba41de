// Ranks of one tensor-parallel group run in step, so the calls of their two data-parallel groups end almost
// together too. Teams are therefore first made of the channels whose ends agree best. Those that agree less
// well, as the hosts of one large group do, are then joined, unless another group explains the agreement.
#include "teams.h"

#include <algorithm>

#include "rlinsight/base/intervals.h"
#include "rlinsight/base/spare_threads.h"

namespace rlinsight {
namespace {

// A group's ranks are neighbours, or take turns with those of a few other groups.
constexpr std::size_t kTeamsTried = 16;

// The first few and the last few are tried.
std::size_t next_tried(std::size_t team, std::size_t teams) {
  return team + 1 == kTeamsTried && teams > 2 * kTeamsTried ? teams - kTeamsTried : team + 1;
}

bool has_room(const Team& team, std::size_t more) {
  const auto size = team.leader->arrivals.front()->type->group_size;
  return !(size > 0) || static_cast<std::int64_t>(team.lanes.size() + more) <= size;
}

struct TeamMaker {
  Kinship kinship;
  const CallJoiner& joiner;
  const MayJoin& may_join;

  [[nodiscard]] std::optional<Pairing> pair(const Channel& leader, const Channel& other) const {
    if (leader.lane == other.lane) return std::nullopt;
    return joiner.pair(leader, other, kinship);
  }

  // By channel, for those after it.
  [[nodiscard]] std::vector<std::optional<Pairing>> pair_with_later(const std::vector<Channel>& channels,
                                                                    std::size_t leader) const {
    std::vector<std::optional<Pairing>> pairings(channels.size());
    for_each_index(channels.size(), channels.size() * channels[leader].arrivals.size(),
                   [&](std::uint32_t other) {
                     if (other > leader) pairings[other] = pair(channels[leader], channels[other]);
                   });
    return pairings;
  }

  // How far apart the ends of true partners lie, judging by the best partners of the first few channels.
  [[nodiscard]] Nanos closeness_of(const std::vector<Channel>& channels) const {
    constexpr std::size_t kSampled = 8;
    constexpr std::size_t kFewestPairs = 4;
    std::vector<Nanos> best(std::min(channels.size(), kSampled), kLatestTime);
    for (std::size_t i = 0; i < best.size(); ++i) {
      const auto pairings = pair_with_later(channels, i);
      for (std::size_t j = i + 1; j < channels.size(); ++j) {
        const auto& pairing = pairings[j];
        if (!pairing) continue;
        // Among a few calls, some agree by luck.
        const Nanos distance =
            std::max(pairing->end_distance, pairing->pairs.size() < kFewestPairs ? 3 * kMicrosecond : 0);
        best[i] = std::min(best[i], distance);
        if (j < best.size()) best[j] = std::min(best[j], distance);
      }
    }
    std::erase(best, kLatestTime);
    return best.empty() ? kLatestTime : 2 * percentile(best, 40) + 2 * kMicrosecond;
  }

  [[nodiscard]] std::vector<Team> close_teams(const std::vector<Channel>& channels, Nanos closeness) const {
    std::vector<Team> teams;
    // Most often all join the first.
    auto with_first = pair_with_later(channels, 0);
    for (std::size_t index = 0; index < channels.size(); ++index) {
      const Channel& channel = channels[index];
      Team* best = nullptr;
      Pairing closest;
      for (std::size_t i = 0; i < teams.size(); i = next_tried(i, teams.size())) {
        if (teams[i].lanes.contains(channel.lane) || !has_room(teams[i], 1)) continue;
        auto pairing = i == 0 ? std::move(with_first[index]) : pair(*teams[i].leader, channel);
        if (!pairing || pairing->end_distance > closeness ||
            (best != nullptr && pairing->doubt() >= closest.doubt()) ||
            (may_join && !may_join(*teams[i].leader, channel, *pairing)))
          continue;
        best = &teams[i];
        closest = std::move(*pairing);
      }
      if (best == nullptr) {
        teams.push_back({&channel, {}, {channel.lane}});
      } else {
        best->others.emplace_back(&channel, std::move(closest));
        best->lanes.insert(channel.lane);
      }
    }
    return teams;
  }

  // A known group has ranks of both, but not all of them.
  [[nodiscard]] bool are_kept_in_step(const Team& one, const Team& other) const {
    return std::ranges::any_of(joiner.graph().groups, [&](const CallGroup& group) {
      const auto count_in = [&](const Team& team) {
        return std::ranges::count_if(group.lanes,
                                     [&](std::uint32_t lane) { return team.lanes.contains(lane); });
      };
      const auto ours = group.is_pair ? 0 : count_in(other);
      return ours > 0 && count_in(one) > 0 &&
             ours + count_in(one) < std::ssize(one.lanes) + std::ssize(other.lanes);
    });
  }

  bool absorb(Team& team, const Team& other) const {
    if (std::ranges::any_of(other.lanes, [&](std::uint32_t lane) { return team.lanes.contains(lane); }) ||
        !has_room(team, other.lanes.size()))
      return false;
    std::vector<std::pair<const Channel*, Pairing>> joining;
    const auto add = [&](const Channel* channel) {
      auto pairing = pair(*team.leader, *channel);
      if (pairing) joining.emplace_back(channel, std::move(*pairing));
      return pairing.has_value();
    };
    if (!add(other.leader) || are_kept_in_step(team, other) ||
        !std::ranges::all_of(other.others, [&](const auto& member) { return add(member.first); }))
      return false;
    std::ranges::move(joining, std::back_inserter(team.others));
    team.lanes.insert(other.lanes.begin(), other.lanes.end());
    return true;
  }

  [[nodiscard]] std::vector<Team> joined_teams(std::vector<Team> close) const {
    std::vector<Team> teams;
    for (Team& next : close) {
      std::size_t i = 0;
      while (i < teams.size() && !absorb(teams[i], next)) i = next_tried(i, teams.size());
      if (i == teams.size()) teams.push_back(std::move(next));
    }
    return teams;
  }
};

}  // namespace

std::vector<Team> teams_of(const std::vector<Channel>& channels, Kinship kinship, const CallJoiner& joiner,
                           const MayJoin& may_join) {
  const TeamMaker maker{kinship, joiner, may_join};
  const bool is_one_group = kinship == Kinship::SameGroup;
  std::vector<Team> teams =
      maker.close_teams(channels, is_one_group ? kLatestTime : maker.closeness_of(channels));
  if (!is_one_group && !may_join) teams = maker.joined_teams(std::move(teams));
  std::erase_if(teams, [](const Team& team) { return team.others.empty(); });
  return teams;
}

}  // namespace rlinsight
