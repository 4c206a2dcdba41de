#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "pairing.h"

namespace rlinsight {

// Adds calls to a graph.
class CallJoiner {
 public:
  CallJoiner(const Timeline& timeline, Graph& graph);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] std::optional<Pairing> pair(const Channel& first, const Channel& second,
                                            Kinship kinship) const;

  // The size of the lane's job, if its captures say.
  [[nodiscard]] std::optional<std::int64_t> world_of(std::uint32_t lane) const;
  [[nodiscard]] bool has_all_ranks(std::uint32_t lane) const;

  // `leader` is one of its channels. Equal groups are one.
  std::uint32_t group_of(std::vector<std::uint32_t> lanes, const Channel& leader, bool is_pair);
  // Puts `joining` in the call of `leading`, which it makes if there is none. An arrival joins only once,
  // and never a call that has been completed.
  void join(std::uint32_t group, Member leading, Member joining);
  [[nodiscard]] Member member_of(const Channel& channel, std::size_t index) const;
  // Sends tell an offset well enough to find other calls by, but not to report it.
  void guess_offset(const Channel& first, const Channel& second, const Pairing& pairing);
  // Completes the calls that were made since it last ran.
  void settle();

 private:
  [[nodiscard]] ClockGuess guess(const Channel& first, const Channel& second, Kinship kinship) const;
  void gather_members();

  const Timeline& timeline_;
  Graph& graph_;
  LaneClocks host_clocks_;  // the graph's, and those of one host linked too
  std::size_t settled_ = 0;
  std::deque<std::pair<std::uint32_t, Member>> joined_;  // the members of the other calls
  std::map<std::uint32_t, std::int64_t> worlds_;         // by job
  std::map<std::uint32_t, std::set<std::optional<std::int64_t>>> ranks_;
  std::map<std::tuple<std::vector<std::uint32_t>, std::string_view, std::optional<std::int64_t>, bool>,
           std::uint32_t>
      groups_;
};

}  // namespace rlinsight
