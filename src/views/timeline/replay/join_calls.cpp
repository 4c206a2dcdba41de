// A collective ends a transfer after its last member has started it.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "rlinsight/base/intervals.h"
#include "rlinsight/base/spare_threads.h"
#include "run_graph.h"

namespace rlinsight::replay {
namespace {

// By CollectiveId, the section that it ends, or kNone.
std::vector<std::uint32_t> sections_of_calls(const RunGraph& run, std::span<const Process> processes) {
  std::size_t count = 0;
  for (const Process& process : processes) {
    for (const FlowCall& call : process.flow->calls)
      count = std::max<std::size_t>(count, call.collective + 1);
  }
  std::vector<std::uint32_t> sections(count, kNone);
  for (const Process& process : processes) {
    auto call = process.flow->calls.begin();
    for (const Part& part :
         std::span(run.parts).subspan(process.first_part, process.flow->stretches.size())) {
      for (std::uint32_t section = part.first_section; section + 1 < part.end_section; ++section)
        sections[(call++)->collective] = section;
    }
  }
  return sections;
}

class CallLinker {
 public:
  CallLinker(const DiagnosisContext& context, RunGraph& run)
      : timeline_(context.timeline), graph_(context.graph), run_(run), sections_(timeline_.captures.size()) {
    for_each_index(sections_.size(), run.sections, [&](std::uint32_t capture) {
      sections_[capture] =
          sections_of_calls(run, std::ranges::equal_range(run.processes, capture, {}, &Process::capture));
    });
  }

  void link_all() {
    link_matched();
    for (const Join& join : run_.joins) {
      if (!join.lacks_ranks || !run_.has_all_ranks) continue;
      for (const JoinInput& input : run_.inputs_of(join))
        run_.parts[run_.part_of(input.section)].unmatched += join.length;
    }
    // So far only the first section of each part may lack a join.
    if (std::ranges::count(run_.join_of, kNone) == std::ssize(run_.parts)) return;
    for (const Lane& lane : graph_.lanes) {
      for (const Arrival& arrival : lane.arrivals) {
        const std::uint32_t section = section_of(arrival);
        if (section != kNone && run_.join_of[section + 1] == kNone) link_alone(arrival);
      }
    }
  }

 private:
  // Its start is that section's outlet, and its end opens the next.
  [[nodiscard]] std::uint32_t section_of(const Arrival& arrival) const {
    const std::vector<std::uint32_t>& sections = sections_[arrival.capture];
    return arrival.recorded->collective < sections.size() ? sections[arrival.recorded->collective] : kNone;
  }

  // Only calls of which all members have nodes.
  void link_matched() {
    std::vector<std::uint8_t> has_nodes(graph_.calls.size());
    for_each_index(has_nodes.size(), graph_.members.size(), [&](std::uint32_t call) {
      const auto has_node = [&](Member member) { return section_of(graph_[member]) != kNone; };
      has_nodes[call] = std::ranges::all_of(graph_.calls[call].members, has_node) ? 1 : 0;
    });
    std::vector<std::pair<std::uint32_t, std::uint32_t>> linked;  // by join: its call and first input
    linked.reserve(graph_.calls.size());
    std::uint32_t inputs = 0;
    for (std::uint32_t call = 0; call < has_nodes.size(); ++call) {
      if (has_nodes[call] == 0) continue;
      linked.emplace_back(call, inputs);
      inputs += static_cast<std::uint32_t>(graph_.calls[call].members.size());
    }
    // With room for the other sections' joins, and for hand-overs.
    hold_in(timeline_.scratch, run_.joins, linked.size() + (run_.sections - inputs) + run_.parts.size());
    hold_in(timeline_.scratch, run_.inputs, run_.sections + 2 * run_.parts.size());
    run_.joins.resize(linked.size());
    run_.inputs.resize(inputs);
    for_each_index(linked.size(), inputs, [&](std::uint32_t join) {
      link_call(graph_.calls[linked[join].first], join, linked[join].second);
    });
  }

  [[nodiscard]] Join join_after(const Arrival& last, bool lacks_ranks) const {
    const Nanos length = last.time().length();
    return {.lacks_ranks = lacks_ranks,
            .is_send = is_point_to_point(last.type->kind),
            .part = run_.part_of(section_of(last)),
            .section = section_of(last),
            .call = last.call,
            .length = length,
            .certain = lacks_ranks ? std::clamp<Nanos>(last.recorded->transit, 0, length) : length};
  }

  void link_alone(const Arrival& arrival) {
    const Join join = join_after(arrival, arrival.call == kNoCall && arrival.type->group_size != 1);
    if (join.lacks_ranks) run_.parts[join.part].unmatched += join.length;
    run_.join_of[join.section + 1] = run_.add(join, std::array{JoinInput{join.section}});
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

  void link_call(const Call& call, std::uint32_t index, std::uint32_t first_input) {
    const auto latecomer = latecomer_of(call);
    const Member last = latecomer.value_or(call.last);
    const auto time_of = [&](Member member) { return aligned(call, member).value_or(Interval{}); };
    Join& join = run_.joins[index] = join_after(graph_[last], !graph_.is_whole(call));
    join.is_inferred = graph_.groups[call.group].recorded == nullptr && graph_[last].recorded->id == 0;
    join.first_input = first_input;
    const std::span<JoinInput> inputs = std::span(run_.inputs).subspan(first_input, call.members.size());
    inputs[join.inputs++] = {join.section};
    for (const Member member : call.members) {
      const std::uint32_t section = section_of(graph_[member]);
      const Nanos slack =
          latecomer ? time_of(last).start - time_of(member).start : graph_.wait(graph_[member]);
      if (member.lane != last.lane) inputs[join.inputs++] = {section, static_cast<float>(slack)};
      if (!latecomer || time_of(member).end >= time_of(last).start) run_.join_of[section + 1] = index;
    }
  }

  const Timeline& timeline_;
  const Graph& graph_;
  RunGraph& run_;
  std::vector<std::vector<std::uint32_t>> sections_;  // by capture, as sections_of_calls gives them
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
