#include "membership.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "../process_work.h"

namespace rlinsight::sql {
namespace {

struct MadeSpan {
  const KeptSpan* span = nullptr;
  const HostSpan* range = nullptr;

  // A rollout is only a part of the capture that it was cut out of.
  [[nodiscard]] Interval on_host() const {
    return range->source == SpanSource::Capture ? span->time : range->time;
  }
};

// The kept spans of the process that has these ranges. Of two that claim an event, the later wins.
std::vector<MadeSpan> spans_made_of(const std::vector<HostSpan>& ranges, const CapturePlace& place) {
  std::map<std::pair<Interval, std::int64_t>, const HostSpan*> by_identity;
  for (const HostSpan& range : ranges) by_identity[{range.time, range.thread}] = &range;
  std::vector<MadeSpan> made;
  for (const KeptSpan& span : place.spans) {
    if (span.process && span.process != ranges.front().process) continue;
    const auto found = by_identity.find({span.on_host, span.thread});
    if (found != by_identity.end()) made.push_back({&span, found->second});
  }
  std::ranges::stable_sort(made, {}, [](const MadeSpan& one) {
    return std::tuple(one.span->has_stage, one.on_host().start, -one.on_host().end);
  });
  return made;
}

// The entries of Membership::of_nodes for the thread's nodes that start within `time`.
std::span<const KeptSpan*> starting_within(Interval time, ThreadId thread, const HostTree& tree,
                                           Membership& members) {
  const auto first_from = [&](Nanos moment) {
    const auto start_of = [](const HostNode& node) { return std::pair(node.thread, node.time.start); };
    const auto found = std::ranges::lower_bound(tree.nodes, std::pair(thread, moment), {}, start_of);
    return members.of_nodes.begin() + (found - tree.nodes.begin());
  };
  return {first_from(time.start), first_from(time.end)};
}

// Any thread can work for a span, as autograd's does, unless it is in a span of its own.
void claim_host_events(std::span<const MadeSpan> spans, const Trace& trace, const HostTree& tree,
                       Membership& members) {
  for (const ThreadId thread : trace.threads.ids()) {
    if (trace.threads[thread].process != spans.front().range->process) continue;
    for (const bool own : {false, true}) {
      for (const MadeSpan& made : spans) {
        if (own == (made.span->has_stage && made.range->thread == trace.threads[thread].thread))
          std::ranges::fill(starting_within(made.on_host(), thread, tree, members), made.span);
      }
    }
  }
}

// gloo's calls are ranges of the host.
const KeptSpan* span_of_collective(const Collective& one, const HostTree& tree, Membership& members) {
  if (one.op) return members.of_device_ops[*one.op];
  const auto spans = starting_within({one.time.start, one.time.start + 1}, *one.thread, tree, members);
  return spans.empty() ? nullptr : spans.front();
}

}  // namespace

Membership membership_of(const CapturePlace& place, const Trace& trace, const HostTree& tree,
                         const StageTable& stages) {
  Membership members;
  members.of_device_ops.resize(trace.ops.size());
  members.of_nodes.resize(tree.nodes.size());
  std::map<std::int64_t, std::vector<HostSpan>> by_process;
  for (HostSpan& range : host_spans(trace, stages)) by_process[range.process].push_back(std::move(range));
  for (const auto& [process, ranges] : by_process) {
    const std::vector<MadeSpan> spans = spans_made_of(ranges, place);
    if (spans.empty()) continue;
    members.first_of_process[process] = spans.front().span;
    // Only its figures would need the activity.
    const ProcessWork work(trace, process, Activity(), ranges);
    for (const MadeSpan& made : spans) {
      work.for_each_op_of(*made.range, made.span->time,
                          [&](DeviceOpId op) { members.of_device_ops[op] = made.span; });
    }
    claim_host_events(spans, trace, tree, members);
  }
  members.of_collectives.reserve(trace.collectives.size());
  for (const Collective& one : trace.collectives)
    members.of_collectives.push_back(span_of_collective(one, tree, members));
  return members;
}

}  // namespace rlinsight::sql
