#include "call_joiner.h"

#include <algorithm>
#include <numeric>

#include "rlinsight/base/spare_threads.h"

namespace rlinsight {

CallJoiner::CallJoiner(const Timeline& timeline, Graph& graph)
    : timeline_(timeline), graph_(graph), host_clocks_(graph.lanes.size()) {
  for (const Lane& lane : graph.lanes) {
    ranks_[lane.job].insert(lane.rank);
    const auto world = timeline.captures[lane.arrivals.front().capture].origin.world_size;
    if (world) worlds_[lane.job] = std::max(worlds_[lane.job], *world);
  }

  std::map<std::string_view, std::uint32_t> first_lanes;  // by host, or where it has no name, by file
  for (std::uint32_t lane = 0; lane < graph.lanes.size(); ++lane) {
    const Capture& capture = timeline.captures[graph.lanes[lane].arrivals.front().capture];
    const std::string& host =
        capture.has_wall_clock && !capture.origin.host.empty() ? capture.origin.host : capture.file;
    host_clocks_.link(first_lanes.try_emplace(host, lane).first->second, lane, 0);
  }
}

ClockGuess CallJoiner::guess(const Channel& first, const Channel& second, Kinship kinship) const {
  // Clocks drift apart by up to some tens of parts in a million.
  const Nanos error = 100 * kMicrosecond + timeline_.run_time().length() / 20'000;
  if (const auto offset = graph_.clocks.offset(first.lane, second.lane)) return {*offset, error};
  // Containers on two hosts can have one name.
  const auto offset = host_clocks_.offset(first.lane, second.lane);
  return {offset.value_or(0), offset && kinship != Kinship::SameGroup ? std::optional(error) : std::nullopt};
}

std::optional<Pairing> CallJoiner::pair(const Channel& first, const Channel& second, Kinship kinship) const {
  return pair_channels(first, second, kinship, guess(first, second, kinship));
}

std::optional<std::int64_t> CallJoiner::world_of(std::uint32_t lane) const {
  const auto world = worlds_.find(graph_.lanes[lane].job);
  return world == worlds_.end() ? std::nullopt : std::optional(world->second);
}

bool CallJoiner::has_all_ranks(std::uint32_t lane) const {
  return world_of(lane) == std::ssize(ranks_.at(graph_.lanes[lane].job));
}

std::uint32_t CallJoiner::group_of(std::vector<std::uint32_t> lanes, const Channel& leader, bool is_pair) {
  // With fewer, a member can have been missed.
  constexpr std::size_t kCallsThatShowAllMembers = 8;
  std::ranges::sort(lanes);
  const CallType& type = *leader.arrivals.front()->type;
  const RecordedGroup* const recorded = recorded_group(timeline_, *leader.arrivals.front());
  std::optional<std::int64_t> size = is_pair ? 2 : type.group_size;
  const bool shows_all = recorded != nullptr || leader.arrivals.size() >= kCallsThatShowAllMembers ||
                         world_of(leader.lane) == std::ssize(lanes);
  if (!size && has_all_ranks(leader.lane) && shows_all) size = std::ssize(lanes);
  const std::string_view name = recorded != nullptr ? std::string_view(recorded->name) : "";
  const auto [entry, is_new] = groups_.try_emplace({lanes, name, size, is_pair}, graph_.groups.size());
  if (!is_new) return entry->second;
  const bool lacks_members = !is_pair && type.least_group_size > std::ssize(lanes);
  graph_.groups.push_back({std::move(lanes), recorded, size, lacks_members, is_pair});
  return entry->second;
}

void CallJoiner::guess_offset(const Channel& first, const Channel& second, const Pairing& pairing) {
  const auto [i, j] = pairing.pairs.front();
  host_clocks_.link(first.lane, second.lane, second.arrivals[j]->time().end - first.arrivals[i]->time().end);
}

void CallJoiner::join(std::uint32_t group, Member leading, Member joining) {
  std::uint32_t& call = graph_.lanes[leading.lane].arrivals[leading.index].call;
  if (call == kNoCall) {
    call = static_cast<std::uint32_t>(graph_.calls.size());
    if (call == graph_.calls.capacity()) hold_in(timeline_.scratch, graph_.calls, 2 * std::size_t{call} + 1);
    graph_.calls.push_back({.group = group});
    joined_.emplace_back(call, leading);
  }
  graph_.lanes[joining.lane].arrivals[joining.index].call = call;
  joined_.emplace_back(call, joining);
}

Member CallJoiner::member_of(const Channel& channel, std::size_t index) const {
  return {channel.lane,
          static_cast<std::uint32_t>(channel.arrivals[index] - graph_.lanes[channel.lane].arrivals.data())};
}

void CallJoiner::gather_members() {
  const std::span<Call> calls = std::span(graph_.calls).subspan(settled_);
  std::vector<std::size_t> ends(calls.size());  // of each call's members so far
  for (const auto& [call, member] : joined_) ++ends[call - settled_];
  const std::size_t first = graph_.members.size();
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), first);
  graph_.members.resize(first + joined_.size());
  for (const auto& [call, member] : joined_) graph_.members[ends[call - settled_]++] = member;
  for_each_index(calls.size(), joined_.size(), [&](std::uint32_t index) {
    const std::span<Member> members =
        std::span(graph_.members).first(ends[index]).subspan(index == 0 ? first : ends[index - 1]);
    if (!std::ranges::is_sorted(members, {}, &Member::lane)) std::ranges::sort(members, {}, &Member::lane);
    Call& call = calls[index];
    call.members = members;
    for (const Member& member : members) {
      const RecordedCall& own = *graph_[member].recorded;
      if (&member == members.data() || own.time.length() < call.transfer) {
        call.last = member;
        call.transfer = own.time.length();
      }
      call.duration += own.time.length();
      call.hidden += own.hidden;
      call.bytes = std::max(call.bytes, own.bytes);
    }
  });
  joined_.clear();
}

void CallJoiner::settle() {
  gather_members();
  link_clocks(graph_, std::exchange(settled_, graph_.calls.size()));
  std::vector<std::uint32_t> moved = graph_.clocks.take_moved();
  std::ranges::sort(moved);
  for (const std::uint32_t lane : moved) {
    const std::uint32_t other = graph_.clocks.set_of(lane);
    host_clocks_.link(other, lane, graph_.clocks.ahead(lane) - graph_.clocks.ahead(other));
  }
}

}  // namespace rlinsight
