// Each two channels that share enough ends are candidates. Parallel pipelines can run so closely in step
// that a rank's sends also end with the receives of its partner's neighbour, so the candidates compete:
// pipelines join ranks at one distance, and the distance with the most close ends goes first.
#include "match_sends.h"

#include <algorithm>
#include <map>
#include <set>

#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

struct SendCandidate {
  const Channel* first = nullptr;
  const Channel* second = nullptr;
  std::int64_t distance = 0;
  Pairing pairing;
};

std::int64_t place_of_channel(const Graph& graph, const Channel& channel) {
  return graph.lanes[channel.lane].rank.value_or(channel.lane);
}

// All stages have equally many ranks. In an interleaved schedule the last also sends to the first, but so it
// can seem to through a stage that was not profiled.
bool fits_pipeline(const CallJoiner& joiner, const Channel& first, std::int64_t distance) {
  const auto world = joiner.world_of(first.lane);
  if (!(world > distance) || distance <= 0 || !joiner.graph().lanes[first.lane].rank) return true;
  return *world % distance == 0 || (joiner.has_all_ranks(first.lane) && *world % (*world - distance) == 0);
}

// The first few channels are tried with all others, and the rest only at the distances which that found.
std::vector<SendCandidate> send_candidates(const std::vector<Channel>& channels, const CallJoiner& joiner) {
  constexpr std::size_t kTriedWithAll = 32;
  const Graph& graph = joiner.graph();
  std::vector<SendCandidate> candidates;
  std::set<std::int64_t> distances;
  const std::size_t tried_with_all = channels.size() <= 4 * kTriedWithAll ? kTriedWithAll : 4;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    for (std::size_t j = i + 1; j < channels.size(); ++j) {
      const std::int64_t distance =
          place_of_channel(graph, channels[j]) - place_of_channel(graph, channels[i]);
      if (channels[i].lane == channels[j].lane || (i >= tried_with_all && !distances.contains(distance)))
        continue;
      if (!fits_pipeline(joiner, channels[i], distance)) continue;
      auto pairing = joiner.pair(channels[i], channels[j], Kinship::UnknownSends);
      if (!pairing) continue;
      distances.insert(distance);
      candidates.push_back({&channels[i], &channels[j], distance, std::move(*pairing)});
    }
  }
  return candidates;
}

}  // namespace

void match_sends(const std::vector<Channel>& channels, CallJoiner& joiner) {
  std::vector<SendCandidate> candidates = send_candidates(channels, joiner);
  std::vector<Nanos> end_distances;
  end_distances.reserve(candidates.size());
  for (const SendCandidate& one : candidates) end_distances.push_back(one.pairing.end_distance);
  const Nanos closeness = 2 * percentile(end_distances, 10) + 2 * kMicrosecond;
  const auto is_close = [&](const SendCandidate& one) { return one.pairing.end_distance <= closeness; };
  std::map<std::int64_t, std::int64_t> ends_at;  // by distance
  for (const SendCandidate& one : candidates)
    ends_at[one.distance] += is_close(one) ? std::ssize(one.pairing.pairs) : 0;
  std::ranges::stable_sort(candidates, {}, [&](const SendCandidate& one) {
    return std::tuple(-ends_at[one.distance], !is_close(one), -std::ssize(one.pairing.pairs),
                      one.pairing.doubt());
  });
  for (SendCandidate& one : candidates) {
    const std::size_t taken = std::erase_if(one.pairing.pairs, [&](const auto& pair) {
      return one.first->arrivals[pair.first]->call != kNoCall ||
             one.second->arrivals[pair.second]->call != kNoCall;
    });
    const bool is_in_line =
        one.distance == candidates.front().distance || !joiner.graph().lanes[one.first->lane].rank ||
        (joiner.has_all_ranks(one.first->lane) && one.pairing.end_distance <= 4 * closeness);
    if (one.pairing.pairs.size() <= 2 * taken || !is_in_line) continue;
    const std::uint32_t group = joiner.group_of({one.first->lane, one.second->lane}, *one.first, true);
    joiner.guess_offset(*one.first, *one.second, one.pairing);
    for (const auto& [i, j] : one.pairing.pairs)
      joiner.join(group, joiner.member_of(*one.first, i), joiner.member_of(*one.second, j));
  }
  joiner.settle();
}

}  // namespace rlinsight
