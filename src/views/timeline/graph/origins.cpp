// Two ranks leave a call together. If one reaches their next call later, the difference lies in what they did
// in between: more work, an idle device, slower transfers, or waiting in other groups. The waiting at the
// call is shared among these in proportion, and the share of the last is handed on to those earlier calls.
// So the calls are visited from the last to the first. The idea is that of Böhme et al.,
// "Identifying the root causes of wait states in large-scale parallel applications".
#include "origins.h"

#include <algorithm>
#include <map>

namespace rlinsight {
namespace {

// What a lane did between the end of one call, or its capture's start, and the start of another.
struct Stretch {
  std::uint32_t first = 0;  // of the arrivals in between
  Nanos length = 0;
  Nanos work = 0;
  Nanos waiting = 0;
  Nanos transfer = 0;
  Nanos unsplit = 0;  // in calls that were not seen on all their members
  Nanos host = 0;

  [[nodiscard]] Nanos idle() const { return length - work - waiting - transfer - unsplit; }
};

class OriginFinder {
 public:
  OriginFinder(const Timeline& timeline, const Graph& graph, const Layout& layout)
      : timeline_(timeline),
        graph_(graph),
        layout_(layout),
        origins_{std::vector<Lateness>(timeline.spans.size()), std::vector<Nanos>(timeline.workers.size())} {
    for (const Lane& lane : graph.lanes) handed_on_.emplace_back(lane.arrivals.size());
    const auto stage_of = [&](std::uint32_t lane) { return layout.stage_of(graph.lanes[lane].worker); };
    for (const CallGroup& group : graph.groups)
      is_within_stage_.push_back(
          !group.is_pair && (group.recorded != nullptr || group.size == std::ssize(group.lanes)) &&
          std::ranges::adjacent_find(group.lanes, std::not_equal_to(), stage_of) == group.lanes.end());
  }

  Origins find() && {
    std::vector<std::pair<Nanos, const Call*>> order;
    order.reserve(graph_.calls.size());
    for (const Call& call : graph_.calls)
      order.emplace_back(graph_[call.last].time().start - graph_.clocks.ahead(call.last.lane), &call);
    std::ranges::sort(order, std::greater());
    for (const auto& [start, call] : order) explain(*call);
    // One delay shows in each group that the rank is in.
    for (const auto& [key, own] : by_group_) {
      Lateness& most = origins_.spans[key.first];
      most = {std::max(most.behind, own.behind), std::max(most.by_host, own.by_host),
              most.by_work + own.by_work, most.among_profiled || own.among_profiled};
    }
    return std::move(origins_);
  }

 private:
  // Members that come almost as late as the last share the blame, as two slow devices of one host do.
  void explain(const Call& call) {
    const auto wait_of = [&](Member member) { return graph_.wait(graph_[member]); };
    Nanos all = 0;
    Nanos exposed = 0;
    double cost = 0;
    for (const Member member : call.members) {
      const Arrival& arrival = graph_[member];
      all += graph_.wait(arrival);
      exposed += graph_.exposed_wait(arrival);
      const bool counts = arrival.span != nullptr || !timeline_.is_filtered;
      cost += static_cast<double>(graph_.exposed_wait(arrival)) *
              ((counts ? 1.0 : 0.0) + handed_on_[member.lane][member.index]);
    }
    if (all == 0) return;
    std::vector<Member> members(call.members.begin(), call.members.end());
    const auto waiters = std::ranges::stable_partition(
        members, [&](Member member) { return 4 * wait_of(member) * std::ssize(members) <= all; });
    const auto typical = waiters.begin() + (std::ssize(waiters) - 1) / 2;
    std::ranges::nth_element(waiters, typical, {},
                             [&](Member one) { return std::pair(wait_of(one), one.lane); });

    const Arrival& last = graph_[call.last];
    if (!graph_.is_whole(call) && last.recorded->transit != RecordedCall::kAbsent &&
        call.transfer - last.recorded->transit > std::max(wait_of(*typical), call.transfer / 2)) {
      origins_.totals[static_cast<std::size_t>(Origin::Unprofiled)] += static_cast<Nanos>(cost);
      return;
    }
    const auto late = static_cast<double>(waiters.begin() - members.begin());
    for (const Member member : std::span(members.begin(), waiters.begin()))
      blame(call, member, *typical, cost / late, static_cast<double>(exposed) / late);
  }

  void blame(const Call& call, Member late, Member waiter, double cost, double direct_cost) {
    const auto [own, other] = stretches_of(late, waiter);
    const Nanos gap = graph_.wait(graph_[waiter]) - graph_.wait(graph_[late]);
    const std::uint32_t worker = graph_.lanes[late.lane].worker;
    // A device that idles because its profiler was started earlier is not late for it.
    const Nanos head_start = gap - (own.length - other.length);
    const Nanos stillness = std::max<Nanos>(own.idle() - other.idle() + head_start, 0);
    const Nanos idle = std::clamp<Nanos>(own.idle() - other.idle(), 0, stillness);
    const Nanos work = std::max<Nanos>(own.work - other.work, 0);
    const Nanos transfer = std::max<Nanos>(own.transfer - other.transfer, 0);
    const Nanos unsplit = std::max<Nanos>(own.unsplit - other.unsplit, 0);
    const Nanos waiting = std::max<Nanos>(own.waiting - other.waiting, 0);
    const auto whole = static_cast<double>(stillness + work + transfer + unsplit + waiting);
    if (whole <= 0) return;
    const auto share = [whole](double of, Nanos part) { return of * static_cast<double>(part) / whole; };

    const bool are_peers = layout_.stage_of(worker) == layout_.stage_of(graph_.lanes[waiter.lane].worker);
    for (const auto& [origin, part] :
         {std::pair(are_peers ? Origin::Work : Origin::Pipeline, work), std::pair(Origin::Idle, idle),
          std::pair(Origin::Transfer, transfer), std::pair(Origin::Unprofiled, unsplit),
          std::pair(Origin::LateStart, stillness - idle)})
      origins_.totals[static_cast<std::size_t>(origin)] += static_cast<Nanos>(share(cost, part));
    origins_.caused[worker] += static_cast<Nanos>(share(cost, stillness + work + transfer));
    for (std::uint32_t index = own.first; waiting > 0 && index < late.index; ++index)
      handed_on_[late.lane][index] +=
          static_cast<float>(share(cost, waiting) / static_cast<double>(own.waiting));

    const Span* const span = graph_[late].span;
    if (span == nullptr) return;
    Lateness& lateness = by_group_[{static_cast<std::size_t>(span - timeline_.spans.data()), call.group}];
    const Nanos felt = std::min(gap, graph_.exposed_wait(graph_[waiter]));
    lateness.behind += static_cast<Nanos>(share(static_cast<double>(felt), work + idle));
    // A host that is never ahead of its device is last at every call once it is a little behind. It is at
    // fault only as far as it falls further behind.
    const Nanos limit = std::min(gap, idle);
    lateness.by_host += std::clamp(own.host - other.host, -limit, limit);
    if (is_within_stage_[call.group]) lateness.by_work += static_cast<Nanos>(share(direct_cost, work));
    lateness.among_profiled |= graph_.groups[call.group].lacks_members;
  }

  // Since the last call that the two shared.
  [[nodiscard]] std::pair<Stretch, Stretch> stretches_of(Member late, Member waiter) const {
    for (std::uint32_t index = late.index; index-- > 0;) {
      const Arrival& earlier = graph_[{late.lane, index}];
      if (earlier.capture != graph_[late].capture) break;
      if (earlier.call == kNoCall || earlier.time().end > graph_[late].time().start + kOverlap) continue;
      const std::span<const Member> members = graph_.calls[earlier.call].members;
      const auto shared = std::ranges::lower_bound(members, waiter.lane, {}, &Member::lane);
      if (shared == members.end() || shared->lane != waiter.lane || shared->index >= waiter.index) continue;
      if (graph_[*shared].capture != graph_[waiter].capture) break;
      return {stretch_after(index, late), stretch_after(shared->index, waiter)};
    }
    return {stretch_from_start(late), stretch_from_start(waiter)};
  }

  [[nodiscard]] Stretch stretch_after(std::uint32_t previous, Member to) const {
    const RecordedCall& from = *graph_[{to.lane, previous}].recorded;
    const RecordedCall& call = *graph_[to].recorded;
    return with_calls({.first = previous + 1,
                       .length = call.time.start - from.time.end,
                       .work = call.work_before - from.work_before - from.hidden,
                       .host = call.host_before - from.host_before},
                      to);
  }

  [[nodiscard]] Stretch stretch_from_start(Member to) const {
    const Arrival& arrival = graph_[to];
    std::uint32_t first = to.index;
    while (first > 0 && graph_[{to.lane, first - 1}].capture == arrival.capture) --first;
    const DeviceCalls& device = *std::ranges::find(timeline_.captures[arrival.capture].calls.devices,
                                                   graph_[{to.lane, first}].recorded,
                                                   [](const DeviceCalls& one) { return one.calls.data(); });
    return with_calls({.first = first,
                       .length = arrival.time().start - device.start,
                       .work = arrival.recorded->work_before,
                       .host = arrival.recorded->host_before},
                      to);
  }

  [[nodiscard]] Stretch with_calls(Stretch stretch, Member to) const {
    for (std::uint32_t index = stretch.first; index < to.index; ++index) {
      const Arrival& arrival = graph_[{to.lane, index}];
      stretch.waiting += graph_.exposed_wait(arrival);
      const bool is_whole = arrival.call != kNoCall && graph_.is_whole(graph_.calls[arrival.call]);
      (is_whole ? stretch.transfer : stretch.unsplit) +=
          arrival.recorded->exposed - graph_.exposed_wait(arrival);
    }
    return stretch;
  }

  // Kernels of two streams that follow each other can seem to overlap by this much.
  static constexpr Nanos kOverlap = 200 * kMicrosecond;

  const Timeline& timeline_;
  const Graph& graph_;
  const Layout& layout_;
  Origins origins_;
  std::map<std::pair<std::size_t, std::uint32_t>, Lateness> by_group_;  // by span and group
  std::vector<bool> is_within_stage_;                                   // by group
  // By lane and arrival: how much later waiting each moment of its exposed wait has caused.
  std::vector<std::vector<float>> handed_on_;
};

}  // namespace

Origins origins_of(const Timeline& timeline, const Graph& graph, const Layout& layout) {
  return OriginFinder(timeline, graph, layout).find();
}

}  // namespace rlinsight
