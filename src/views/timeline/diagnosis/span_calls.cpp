#include "span_calls.h"

namespace rlinsight {

std::vector<SpanCalls> calls_of_spans(const Timeline& timeline, const Graph& graph, const Layout& layout) {
  std::vector<Nanos> devices(timeline.workers.size());
  for (const Lane& lane : graph.lanes) ++devices[lane.worker];
  std::vector<SpanCalls> spans(timeline.spans.size());
  for (const Lane& lane : graph.lanes) {
    for (const Arrival& arrival : lane.arrivals) {
      if (arrival.span == nullptr) continue;
      SpanCalls& own = spans[static_cast<std::size_t>(arrival.span - timeline.spans.data())];
      const Nanos exposed = arrival.recorded->exposed / devices[lane.worker];
      if (arrival.type->on_host) own.on_host += exposed;
      if (arrival.call == kNoCall) continue;
      own.matched += exposed;
      if (arrival.type->on_host) continue;
      const Call& call = graph.calls[arrival.call];
      const Nanos wait = graph.exposed_wait(arrival) / devices[lane.worker];
      own.wait += wait;
      if (graph.is_whole(call)) own.transfer += exposed - wait;
      if (layout.stage_of(graph.lanes[call.last.lane].worker) != layout.stage_of(lane.worker))
        own.bubble += wait;
      if (layout.roles[call.group] == GroupRole::Tensor)
        own.activations += static_cast<double>(std::max<std::int64_t>(arrival.recorded->bytes, 0));
    }
  }
  return spans;
}

}  // namespace rlinsight
