#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "../timeline.h"

// The causal graph of a run. A lane is one device's chain of collectives, with the work and host time between
// them; a call joins the lanes of its members:
//
//   rank 0   ==== work ====[ wait .......| transfer ]== work ==[ transfer ]
//   rank 1   ==== work ======== idle ====[ transfer ]= work =[ | transfer ]
//
// It points into the Timeline that it was made of.
namespace rlinsight {

inline constexpr std::uint32_t kNoCall = 0xFFFFFFFF;

// A call as one rank saw it.
struct Arrival {
  const RecordedCall* recorded = nullptr;
  const CallType* type = nullptr;
  const Span* span = nullptr;                         // null between stages
  const std::optional<std::int64_t>* step = nullptr;  // its span's, or else its capture's
  std::uint32_t capture = 0;
  std::uint32_t call = kNoCall;

  [[nodiscard]] Interval time() const { return recorded->time; }
};

struct Lane {
  std::uint32_t worker = 0;
  std::uint32_t job = 0;  // only lanes of one job share calls: the trainer, a worker group or a replica
  std::optional<std::int64_t> rank;
  ScratchVector<Arrival> arrivals;  // by capture, then start
};

struct Member {
  std::uint32_t lane = 0;
  std::uint32_t index = 0;  // into its arrivals
};

// The lanes that a process group joins, or the two ends of sends.
struct CallGroup {
  std::vector<std::uint32_t> lanes;         // sorted
  const RecordedGroup* recorded = nullptr;  // null where only the calls' times show it
  std::optional<std::int64_t> size;         // with the ranks that were not profiled, if that is known
  bool lacks_members = false;               // some are known not to be profiled
  bool is_pair = false;                     // of sends and receives
};

struct Call {
  std::uint32_t group = 0;
  std::span<const Member> members;  // by lane; two or more
  Member last;                      // its duration is the shortest
  Nanos transfer = 0;               // that duration
  Nanos duration = 0;               // these two are sums over its members
  Nanos hidden = 0;
  std::int64_t bytes = RecordedCall::kAbsent;  // the most that a member recorded

  [[nodiscard]] Nanos wait() const { return duration - transfer * std::ssize(members); }
};

// How the lanes' clocks relate, as far as matched calls show.
class LaneClocks {
 public:
  LaneClocks() = default;
  explicit LaneClocks(std::size_t lanes);

  // The clock of `to` is `offset` ahead of that of `from`. Lanes that are linked already stay as they are.
  void link(std::uint32_t from, std::uint32_t to, Nanos offset);
  [[nodiscard]] std::optional<Nanos> offset(std::uint32_t from, std::uint32_t to) const;
  // One lane of all that are linked to this one.
  [[nodiscard]] std::uint32_t set_of(std::uint32_t lane) const { return sets_[lane]; }
  // Against one lane of its set.
  [[nodiscard]] Nanos ahead(std::uint32_t lane) const { return ahead_[lane]; }
  // The lanes whose set has changed since this was last asked.
  std::vector<std::uint32_t> take_moved() { return std::exchange(moved_, {}); }

 private:
  std::vector<std::uint32_t> sets_;
  std::vector<Nanos> ahead_;
  std::vector<std::vector<std::uint32_t>> members_;  // by set
  std::vector<std::uint32_t> moved_;
};

// Move it, since the calls of a copy would point into the original.
struct Graph {
  std::vector<Lane> lanes;  // by worker
  std::vector<CallGroup> groups;
  ScratchVector<Call> calls;
  ScratchVector<Member> members;  // of the calls, which point into it; it has room for all arrivals
  std::size_t arrivals = 0;       // of all lanes
  LaneClocks clocks;

  [[nodiscard]] std::span<const Lane> lanes_of(std::uint32_t worker) const {
    return std::ranges::equal_range(lanes, worker, {}, &Lane::worker);
  }
  [[nodiscard]] const Arrival& operator[](Member member) const {
    return lanes[member.lane].arrivals[member.index];
  }
  // It was seen on all ranks of its group.
  [[nodiscard]] bool is_whole(const Call& call) const {
    return groups[call.group].size == std::ssize(call.members);
  }
  [[nodiscard]] Nanos wait(const Arrival& arrival) const {
    return arrival.call == kNoCall ? 0 : arrival.time().length() - calls[arrival.call].transfer;
  }
  // Compute beside a call runs out before the call does, so the transfer at its end is exposed first.
  [[nodiscard]] Nanos exposed_wait(const Arrival& arrival) const {
    return arrival.call == kNoCall
               ? 0
               : std::max<Nanos>(arrival.recorded->exposed - calls[arrival.call].transfer, 0);
  }
};

// By worker: equal for workers that can share calls.
std::vector<std::uint32_t> jobs_of_workers(const Timeline& timeline);

// By capture; each capture's by process, and then by start.
std::vector<std::vector<const Span*>> spans_of_captures(const Timeline& timeline);

// The lanes, with no call matched yet.
Graph unmatched_graph(const Timeline& timeline);

// Links the clocks of lanes by the calls from `first` on.
void link_clocks(Graph& graph, std::size_t first);

// Links those that are left by their sends, whose ends agree less well.
void link_clocks_by_sends(Graph& graph);

const RecordedGroup* recorded_group(const Timeline& timeline, const Arrival& arrival);

}  // namespace rlinsight
