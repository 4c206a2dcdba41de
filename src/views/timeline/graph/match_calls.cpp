#include "match_calls.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <set>
#include <tuple>

#include "call_joiner.h"
#include "match_sends.h"
#include "rlinsight/base/spare_threads.h"
#include "teams.h"

namespace rlinsight {
namespace {

// The surer ones are matched first, and link the clocks for the others.
enum class Method : std::uint8_t { ById, ByOrder, ByEnds, Sends };

// Only calls with the same key can be one.
struct CallKey {
  Method method = Method::ById;
  std::uint32_t job = 0;
  std::string_view group;
  std::pair<std::int64_t, std::size_t> ranks;  // the group's first, and their number
  std::string_view kernel;
  std::optional<std::int64_t> size;
  std::optional<CollectiveKind> host_kind;
  std::optional<std::pair<std::int64_t, std::int64_t>> route;  // of sends: from, to

  friend auto operator<=>(const CallKey&, const CallKey&) = default;
};

// Null where it is not known; then the calls of a group of more than two must find their partners.
std::optional<std::pair<std::int64_t, std::int64_t>> route_of(const Lane& lane, const CallType& type,
                                                              const RecordedGroup* group) {
  std::optional<std::int64_t> peer = type.peer;
  if (group != nullptr && group->listed == 2 && lane.rank)
    peer = group->first_ranks[group->first_ranks[0] == lane.rank ? 1 : 0];
  if (!peer || !lane.rank) return std::nullopt;
  if (type.kind == CollectiveKind::SendReceive) return std::minmax(*peer, *lane.rank);
  return type.kind == CollectiveKind::Send ? std::pair(*lane.rank, *peer) : std::pair(*peer, *lane.rank);
}

CallKey key_of(const Timeline& timeline, const Lane& lane, const Arrival& arrival) {
  const CallType& type = *arrival.type;
  const RecordedGroup* const group = recorded_group(timeline, arrival);
  CallKey key{.method = group != nullptr ? Method::ByOrder : Method::ByEnds, .job = lane.job};
  if (group != nullptr) {
    key.group = group->name;
    key.ranks = {group->listed == 0 ? -1 : group->first_ranks.front(), group->listed};
  }
  if (arrival.recorded->id != 0) {
    key.method = Method::ById;
  } else if (is_point_to_point(type.kind)) {
    key.route = route_of(lane, type, group);
    key.method = key.route || (group != nullptr && type.group_size == 2) ? Method::ByOrder : Method::Sends;
  } else if (group == nullptr) {
    key.kernel = type.kernel;
    key.size = type.group_size;
    if (type.on_host) key.host_kind = type.kind;
  }
  return key;
}

using Channels = std::vector<Channel>;

// Without a group, each stream is a channel of its own: torch gives each process group one.
std::vector<std::pair<CallKey, Channel>> channels_of_lane(const Timeline& timeline, const Graph& graph,
                                                          std::uint32_t lane) {
  std::map<std::pair<CallKey, std::string_view>, std::vector<const Arrival*>> own;
  std::map<std::pair<const CallType*, bool>, std::vector<const Arrival*>*> by_type;
  for (const Arrival& arrival : graph.lanes[lane].arrivals) {
    std::vector<const Arrival*>*& calls = by_type[{arrival.type, arrival.recorded->id != 0}];
    if (calls == nullptr) {
      const CallKey key = key_of(timeline, graph.lanes[lane], arrival);
      calls = &own[{key, key.method >= Method::ByEnds ? std::string_view(arrival.type->stream) : ""}];
    }
    calls->push_back(&arrival);
  }
  std::vector<std::pair<CallKey, Channel>> channels;
  channels.reserve(own.size());
  for (auto& [key, calls] : own) {
    calls.shrink_to_fit();
    channels.emplace_back(key.first, channel_of(lane, std::move(calls)));
  }
  return channels;
}

std::map<CallKey, Channels> channels_by_key(const Timeline& timeline, const Graph& graph) {
  std::vector<std::vector<std::pair<CallKey, Channel>>> by_lane(graph.lanes.size());
  for_each_index(by_lane.size(), graph.arrivals,
                 [&](std::uint32_t lane) { by_lane[lane] = channels_of_lane(timeline, graph, lane); });
  std::map<CallKey, Channels> all;
  for (auto& own : by_lane) {
    for (auto& [key, channel] : own) all[key].push_back(std::move(channel));
  }
  return all;
}

Channels unmatched_of(const Channels& channels) {
  Channels rest;
  for (const Channel& channel : channels) {
    std::vector<const Arrival*> calls;
    std::ranges::copy_if(channel.arrivals, std::back_inserter(calls),
                         [](const Arrival* one) { return one->call == kNoCall; });
    if (calls.empty()) continue;
    const bool is_unbroken = channel.is_unbroken && calls.size() == channel.arrivals.size();
    rest.emplace_back(channel_of(channel.lane, std::move(calls))).is_unbroken = is_unbroken;
  }
  return rest;
}

void match_by_id(const Channels& channels, CallJoiner& joiner) {
  std::vector<std::uint32_t> lanes(channels.size());
  std::ranges::transform(channels, lanes.begin(), &Channel::lane);
  // An id can return, as when one call runs several kernels, or the job was restarted.
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint32_t>, Member> leaders;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> uses;
  std::optional<std::uint32_t> group;
  for (const Channel& channel : channels) {
    uses.clear();
    for (std::size_t i = 0; i < channel.arrivals.size(); ++i) {
      const std::uint64_t id = channel.arrivals[i]->recorded->id;
      const auto [leader, is_new] = leaders.try_emplace({id, uses[id]++}, joiner.member_of(channel, i));
      if (is_new) continue;
      if (!group) group = joiner.group_of(lanes, channel, false);
      joiner.join(*group, leader->second, joiner.member_of(channel, i));
    }
  }
  joiner.settle();
}

// Calls that a leader lacks are matched in a further round, and stay in the group of the first.
void match_in_teams(Channels channels, const CallKey& key, CallJoiner& joiner, const MayJoin& accepts) {
  constexpr int kRounds = 3;
  const Kinship kinship = key.method == Method::ByOrder ? Kinship::SameGroup : Kinship::Unknown;
  std::map<std::uint32_t, std::uint32_t> earlier_groups;  // by lane
  for (int round = 0; round < kRounds && channels.size() > 1; ++round) {
    const std::vector<Team> teams = teams_of(channels, kinship, joiner, accepts);
    if (teams.empty()) break;
    for (const Team& team : teams) {
      const Arrival& like = *team.leader->arrivals.front();
      const auto earlier = earlier_groups.find(team.leader->lane);
      const bool is_known = round > 0 && earlier != earlier_groups.end() &&
                            std::ranges::includes(joiner.graph().groups[earlier->second].lanes, team.lanes);
      const std::uint32_t group =
          is_known ? earlier->second
                   : joiner.group_of({team.lanes.begin(), team.lanes.end()}, *team.leader,
                                     key.method == Method::ByOrder && is_point_to_point(like.type->kind));
      for (const std::uint32_t lane : team.lanes) earlier_groups.try_emplace(lane, group);
      for (const auto& [channel, pairing] : team.others) {
        for (const auto& [i, j] : pairing.pairs)
          joiner.join(group, joiner.member_of(*team.leader, i), joiner.member_of(*channel, j));
      }
    }
    joiner.settle();
    channels = unmatched_of(channels);
  }
}

// NCCL runs an all-to-all in the same kernel as a pipeline's sends. In a pipeline it stays within a stage.
void match_sends_and_exchanges(const Channels& channels, const CallKey& key,
                               const std::vector<PipelineSigns>& signs, CallJoiner& joiner) {
  const auto signs_of = [&](const Channel& one) { return signs[joiner.graph().lanes[one.lane].worker]; };
  const bool has_pipeline = std::ranges::any_of(
      channels, [&](const Channel& one) { return signs_of(one).receives_first && signs_of(one).is_sure; });
  constexpr std::size_t kFewestExchanges = 8;
  const MayJoin is_exchange = [&](const Channel& one, const Channel& other, const Pairing& pairing) {
    return signs_of(one).receives_first == signs_of(other).receives_first && pairing.shows_waiting() &&
           pairing.pairs.size() >= kFewestExchanges &&
           4 * std::max(pairing.first_misses, pairing.second_misses) <= pairing.pairs.size();
  };
  match_in_teams(channels, key, joiner, has_pipeline ? is_exchange : MayJoin());
  match_sends(unmatched_of(channels), joiner);
}

}  // namespace

Graph match_calls(const Timeline& timeline, const std::vector<PipelineSigns>& signs) {
  Graph graph = unmatched_graph(timeline);
  CallJoiner joiner(timeline, graph);
  std::map<CallKey, Channels> by_key = channels_by_key(timeline, graph);
  std::vector<std::pair<CallKey, Channels>> order(std::make_move_iterator(by_key.begin()),
                                                  std::make_move_iterator(by_key.end()));
  // Many calls tell an offset, which a few can then use, above all a few that not every rank has.
  std::ranges::stable_sort(order, {}, [](const auto& entry) {
    const auto [fewest, most] =
        std::ranges::minmax_element(entry.second, {}, [](const Channel& one) { return one.arrivals.size(); });
    const auto count = std::ssize(most->arrivals);
    return std::tuple(std::min(entry.first.method, Method::ByEnds),
                      count < 8 && std::ssize(fewest->arrivals) < count, -count);
  });
  for (auto& [key, own] : order) {
    Channels channels = std::move(own);
    if (key.method == Method::ById) {
      match_by_id(channels, joiner);
    } else if (key.method == Method::Sends) {
      match_sends_and_exchanges(channels, key, signs, joiner);
    } else {
      match_in_teams(std::move(channels), key, joiner, {});
    }
  }
  link_clocks_by_sends(graph);
  return graph;
}

}  // namespace rlinsight
