// A collective ends a transfer after its last member has started it.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "rlinsight/base/intervals.h"
#include "run_graph.h"

namespace rlinsight::replay {
namespace {

// An arrival in its flow.
struct Place {
  std::uint32_t process = kNone;
  std::uint32_t flow_call = 0;
};

// By lane and arrival.
std::vector<std::vector<Place>> places_of(const DiagnosisContext& context, const RunGraph& run) {
  std::map<const Flow*, std::uint32_t> processes;
  for (const Process& process : run.processes) processes.emplace(process.flow, processes.size());
  std::vector<std::vector<Place>> places;
  std::vector<Place> of_capture;  // by CollectiveId
  std::uint32_t capture = kNone;
  for (const Lane& lane : context.graph.lanes) {
    std::vector<Place>& own = places.emplace_back();
    own.reserve(lane.arrivals.size());
    for (const Arrival& arrival : lane.arrivals) {
      if (std::exchange(capture, arrival.capture) != arrival.capture) {
        of_capture.clear();
        for (const Flow& flow : context.timeline.captures[capture].flows) {
          const auto process = processes.find(&flow);
          for (std::uint32_t index = 0; process != processes.end() && index < flow.calls.size(); ++index) {
            const std::uint32_t id = flow.calls[index].collective;
            of_capture.resize(std::max<std::size_t>(of_capture.size(), id + 1));
            of_capture[id] = {process->second, index};
          }
        }
      }
      const std::uint32_t id = arrival.recorded->collective;
      own.push_back(id < of_capture.size() ? of_capture[id] : Place{});
    }
  }
  return places;
}

class CallLinker {
 public:
  CallLinker(const DiagnosisContext& context, RunGraph& run)
      : graph_(context.graph), run_(run), places_(places_of(context, run)) {}

  void link_all() {
    for (std::uint32_t call = 0; call < graph_.calls.size(); ++call) link_call(call);
    for (std::uint32_t lane = 0; lane < graph_.lanes.size(); ++lane) {
      for (std::uint32_t index = 0; index < places_[lane].size(); ++index) {
        const Member member{lane, index};
        if (has_node(member) && run_.join_of[start_of(member) + 1] == kNone) link_alone(member);
      }
    }
  }

 private:
  [[nodiscard]] bool has_node(Member member) const {
    return places_[member.lane][member.index].process != kNone;
  }

  [[nodiscard]] std::uint32_t start_of(Member member) const {
    const Place place = places_[member.lane][member.index];
    const Process& process = run_.processes[place.process];
    return process.first_node + process.flow->calls[place.flow_call].start;
  }

  [[nodiscard]] Join join_after(Member last, Nanos length, bool lacks_ranks) const {
    const std::uint32_t part = run_.part_at(start_of(last));
    return {.lacks_ranks = lacks_ranks,
            .is_send = is_point_to_point(graph_[last].type->kind),
            .part = part,
            .section = run_.section_at(run_.parts[part], start_of(last)),
            .call = graph_[last].call,
            .flow_call = places_[last.lane][last.index].flow_call,
            .length = length,
            .certain = lacks_ranks ? std::clamp<Nanos>(graph_[last].recorded->transit, 0, length) : length};
  }

  void link_alone(Member member) {
    const Arrival& arrival = graph_[member];
    const bool lacks_ranks = arrival.call == kNoCall && arrival.type->group_size != 1;
    const Join join = join_after(member, arrival.time().length(), lacks_ranks);
    if (lacks_ranks) run_.parts[join.part].unmatched += join.length;
    run_.join_of[start_of(member) + 1] = run_.add(join, std::array{JoinInput{start_of(member)}});
  }

  // On the clock of the call's first member, if that is known.
  [[nodiscard]] std::optional<Interval> aligned(const Call& call, Member member) const {
    const auto offset = graph_.clocks.offset(call.members.front().lane, member.lane);
    return offset ? std::optional(graph_[member].time().shifted(-*offset)) : std::nullopt;
  }

  // A small send, or the root of a broadcast, does not wait for the others. Returns the member that started
  // last, if some had ended well before.
  [[nodiscard]] std::optional<Member> latecomer_of(const Call& call) const {
    if (ends_together(graph_[call.last].type->kind)) return std::nullopt;
    std::optional<Member> last;
    Interval idle{kLatestTime, -kLatestTime};  // from the first end to the last start
    for (const Member member : call.members) {
      const auto time = aligned(call, member);
      if (!time) return std::nullopt;
      if (time->start > idle.end) last = member;
      idle = {std::min(idle.start, time->end), std::max(idle.end, time->start)};
    }
    return idle.length() > kMillisecond ? last : std::nullopt;
  }

  void link_call(std::uint32_t index) {
    const Call& call = graph_.calls[index];
    if (!std::ranges::all_of(call.members, [&](Member member) { return has_node(member); })) return;
    const auto latecomer = latecomer_of(call);
    const Member last = latecomer.value_or(call.last);
    const auto time_of = [&](Member member) { return aligned(call, member).value_or(Interval{}); };
    inputs_.assign(1, {start_of(last)});
    for (const Member member : call.members) {
      const Nanos slack =
          latecomer ? time_of(last).start - time_of(member).start : graph_.wait(graph_[member]);
      if (member.lane != last.lane) inputs_.push_back({start_of(member), static_cast<float>(slack)});
    }
    Join join = join_after(last, graph_[last].time().length(), !graph_.is_whole(call));
    join.is_inferred = graph_.groups[call.group].recorded == nullptr && graph_[last].recorded->id == 0;
    const std::uint32_t added = run_.add(join, inputs_);
    if (join.lacks_ranks && run_.has_all_ranks) {
      for (const JoinInput& input : inputs_) run_.parts[run_.part_at(input.node)].unmatched += join.length;
    }
    for (const Member member : call.members) {
      if (!latecomer || time_of(member).end >= time_of(last).start)
        run_.join_of[start_of(member) + 1] = added;
    }
  }

  const Graph& graph_;
  RunGraph& run_;
  std::vector<std::vector<Place>> places_;
  std::vector<JoinInput> inputs_;
};

// Where calls are not matched, the stage as a whole is the one call: what a rank spends in them beyond the
// least of its job's is waiting.
void find_unmatched_waiting(const DiagnosisContext& context, const std::vector<const WorkerRun*>& peers,
                            RunGraph& run) {
  std::vector<Nanos> times;
  for (const WorkerRun* peer : peers) {
    Nanos& time = times.emplace_back();
    for (const std::uint32_t part : parts_of(context, run, *peer)) time += run.parts[part].unmatched;
  }
  const Nanos least = std::ranges::min(times);
  // A call that only some captures have may be waiting for a rank that was not profiled.
  if (least <= 0 && !run.has_all_ranks) return;
  for (std::size_t i = 0; i < peers.size(); ++i) {
    for (const std::uint32_t part : parts_of(context, run, *peers[i]))
      run.parts[part].waiting_share =
          1 - static_cast<float>(least) / static_cast<float>(std::max<Nanos>(times[i], 1));
  }
}

}  // namespace

void join_calls(const DiagnosisContext& context, RunGraph& run) {
  std::set<std::optional<std::int64_t>> ranks;
  for (const Worker& worker : context.timeline.workers) {
    if (worker.pool == Pool::Trainer && worker.rank) ranks.insert(worker.rank);
  }
  run.has_all_ranks = context.timeline.world_size() == std::ssize(ranks);
  CallLinker(context, run).link_all();
  std::vector<Nanos> sends;
  for (const Join& join : run.joins) {
    if (join.is_send && !join.lacks_ranks) sends.push_back(join.length);
  }
  run.usual_send = median(std::move(sends));
  if (std::ranges::none_of(run.parts, [](const Part& part) { return part.unmatched > 0; })) return;
  for (const StageRun& stage_run : context.stage_runs) {
    std::map<std::pair<std::uint32_t, std::size_t>, std::vector<const WorkerRun*>> teams;
    for (const WorkerRun& own : stage_run.worker_runs) {
      if (own.is_comparable()) teams[{run.jobs[own.worker], own.spans.size()}].push_back(&own);
    }
    for (const auto& [job, team] : teams) find_unmatched_waiting(context, team, run);
  }
}

}  // namespace rlinsight::replay
