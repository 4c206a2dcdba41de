#include "span_calls.h"

#include "rlinsight/base/spare_threads.h"

namespace rlinsight {
namespace {

void add_arrival(const Graph& graph, const Layout& layout, const Lane& lane, Nanos devices,
                 const Arrival& arrival, SpanCalls& own) {
  const Nanos exposed = arrival.recorded->exposed / devices;
  if (arrival.type->on_host) own.on_host += exposed;
  if (arrival.call == kNoCall) return;
  own.matched += exposed;
  if (arrival.type->on_host) return;
  const Call& call = graph.calls[arrival.call];
  const Nanos wait = graph.exposed_wait(arrival) / devices;
  own.wait += wait;
  if (graph.is_whole(call)) own.transfer += exposed - wait;
  if (layout.stage_of(graph.lanes[call.last.lane].worker) != layout.stage_of(lane.worker)) own.bubble += wait;
  if (layout.roles[call.group] == GroupRole::Tensor)
    own.activations += static_cast<double>(std::max<std::int64_t>(arrival.recorded->bytes, 0));
}

}  // namespace

std::vector<SpanCalls> calls_of_spans(const Timeline& timeline, const Graph& graph, const Layout& layout) {
  std::vector<SpanCalls> spans(timeline.spans.size());
  for_each_index(timeline.workers.size(), graph.arrivals, [&](std::uint32_t worker) {
    const std::span<const Lane> lanes = graph.lanes_of(worker);
    for (const Lane& lane : lanes) {
      for (const Arrival& arrival : lane.arrivals) {
        if (arrival.span == nullptr) continue;
        add_arrival(graph, layout, lane, std::ssize(lanes), arrival,
                    spans[static_cast<std::size_t>(arrival.span - timeline.spans.data())]);
      }
    }
  });
  return spans;
}

}  // namespace rlinsight
