#include "graph.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "rlinsight/base/intervals.h"
#include "rlinsight/base/spare_threads.h"

namespace rlinsight {
namespace {

// The calls of a lane in one capture.
struct LaneSource {
  std::uint32_t capture = 0;
  const DeviceCalls* device = nullptr;
  std::span<const Span* const> spans;  // of its process, by start
};

// A span lasts until its work has ended, so a call belongs to the innermost span in which it ends.
void add_arrivals(const Timeline& timeline, const LaneSource& source, Lane& lane) {
  const std::uint32_t capture = source.capture;
  const std::span<const Span* const> spans = source.spans;
  std::vector<Nanos> reach;
  reach.reserve(spans.size());
  for (const Span* span : spans)
    reach.push_back(std::max(span->time.end, reach.empty() ? -kLatestTime : reach.back()));
  for (const RecordedCall& call : source.device->calls) {
    Arrival arrival{&call, &timeline.captures[capture].calls.types[call.type], nullptr,
                    &timeline.captures[capture].origin.step, capture};
    auto before =
        static_cast<std::size_t>(std::ranges::lower_bound(spans, call.time.end, {},
                                                          [](const Span* span) { return span->time.start; }) -
                                 spans.begin());
    for (; arrival.span == nullptr && before > 0 && reach[before - 1] >= call.time.end; --before) {
      const Span& span = *spans[before - 1];
      if (span.stage && span.time.end >= call.time.end) arrival.span = &span;
    }
    if (arrival.span != nullptr) arrival.step = &arrival.span->step;
    lane.arrivals.push_back(arrival);
  }
}

// Of the calls that two lanes share.
struct EndSamples {
  std::vector<Nanos> distances;
  std::vector<Nanos> transfers;
  std::optional<Nanos> offset;
};

// A slow rank can also leave a call later than the others, so a distance within the transfer proves no
// offset.
std::optional<Nanos> offset_in(const EndSamples& own) {
  constexpr std::size_t kFewestCalls = 3;
  if (own.distances.size() < kFewestCalls) return std::nullopt;
  const Nanos offset = median(own.distances);
  const Nanos spread = percentile(own.distances, 80) - percentile(own.distances, 20);
  const bool is_clear = std::abs(offset) < kMillisecond || std::abs(offset) > percentile(own.transfers, 20);
  return is_clear && spread <= std::max(std::abs(offset) / 2, kMillisecond) ? std::optional(offset)
                                                                            : std::nullopt;
}

}  // namespace

LaneClocks::LaneClocks(std::size_t lanes) : sets_(lanes), ahead_(lanes), members_(lanes) {
  std::iota(sets_.begin(), sets_.end(), 0);
  for (const std::uint32_t lane : sets_) members_[lane] = {lane};
}

void LaneClocks::link(std::uint32_t from, std::uint32_t to, Nanos offset) {
  if (sets_[from] == sets_[to]) return;
  if (members_[sets_[to]].size() > members_[sets_[from]].size()) {
    std::swap(from, to);
    offset = -offset;
  }
  const Nanos shift = ahead_[from] + offset - ahead_[to];
  for (const std::uint32_t lane : std::exchange(members_[sets_[to]], {})) {
    ahead_[lane] += shift;
    sets_[lane] = sets_[from];
    members_[sets_[from]].push_back(lane);
    moved_.push_back(lane);
  }
}

std::optional<Nanos> LaneClocks::offset(std::uint32_t from, std::uint32_t to) const {
  return sets_[from] == sets_[to] ? std::optional(ahead_[to] - ahead_[from]) : std::nullopt;
}

std::vector<std::uint32_t> jobs_of_workers(const Timeline& timeline) {
  std::map<std::tuple<Pool, std::optional<std::int64_t>, std::string_view>, std::uint32_t> known;
  std::vector<std::uint32_t> jobs;
  jobs.reserve(timeline.workers.size());
  for (const Worker& worker : timeline.workers)
    jobs.push_back(
        known.try_emplace({worker.pool, worker.replica, worker.group}, known.size()).first->second);
  return jobs;
}

std::vector<std::vector<const Span*>> spans_of_captures(const Timeline& timeline) {
  std::vector<std::vector<const Span*>> all(timeline.captures.size());
  for (const Span& span : timeline.spans) all[span.capture].push_back(&span);
  for_each_index(all.size(), timeline.spans.size(), [&](std::uint32_t capture) {
    if (!std::ranges::is_sorted(all[capture], {}, &Span::process))
      std::ranges::stable_sort(all[capture], {}, &Span::process);
  });
  return all;
}

Graph unmatched_graph(const Timeline& timeline) {
  const std::vector<std::vector<const Span*>> spans = spans_of_captures(timeline);
  std::vector<std::pair<const Span*, std::uint32_t>> captures;  // by their first span
  for (std::uint32_t capture = 0; capture < spans.size(); ++capture) {
    if (!spans[capture].empty()) captures.emplace_back(std::ranges::min(spans[capture]), capture);
  }
  std::ranges::sort(captures);
  Graph graph;
  std::map<std::pair<std::uint32_t, std::int64_t>, std::vector<LaneSource>> by_device;
  for (const auto& [first, capture] : captures) {
    for (const DeviceCalls& device : timeline.captures[capture].calls.devices) {
      const auto own = std::ranges::equal_range(spans[capture], device.process, {}, &Span::process);
      if (own.empty()) continue;
      by_device[{own.front()->worker, device.device}].push_back({capture, &device, own});
      graph.arrivals += device.calls.size();
    }
  }
  const std::vector<std::uint32_t> jobs = jobs_of_workers(timeline);
  std::vector<std::vector<LaneSource>> sources;  // by lane
  for (auto& [key, own] : by_device) {
    graph.lanes.push_back({key.first, jobs[key.first], timeline.workers[key.first].rank});
    sources.push_back(std::move(own));
  }
  for_each_index(sources.size(), graph.arrivals, [&](std::uint32_t lane) {
    std::size_t count = 0;
    for (const LaneSource& source : sources[lane]) count += source.device->calls.size();
    hold_in(timeline.scratch, graph.lanes[lane].arrivals, count);
    for (const LaneSource& source : sources[lane]) add_arrivals(timeline, source, graph.lanes[lane]);
  });
  hold_in(timeline.scratch, graph.members, graph.arrivals);
  graph.clocks = LaneClocks(graph.lanes.size());
  return graph;
}

void link_clocks(Graph& graph, std::size_t first) {
  constexpr std::size_t kEnoughCalls = 64;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, EndSamples>
      samples;                                   // by group and lanes
  std::map<std::uint32_t, std::size_t> sampled;  // by group
  for (const Call& call : std::span(graph.calls).subspan(first)) {
    const Member front = call.members.front();
    const CallGroup& group = graph.groups[call.group];
    const CollectiveKind kind = graph[front].type->kind;
    // Among more than two ranks, sends and receives in one kernel are an all-to-all.
    if (!ends_together(kind) && (kind != CollectiveKind::SendReceive || group.lanes.size() < 3)) continue;
    if (sampled[call.group] >= kEnoughCalls) continue;
    if (call.members.size() == group.lanes.size()) ++sampled[call.group];
    auto next = samples.end();
    for (const Member other : call.members.subspan(1)) {
      if (graph.clocks.offset(front.lane, other.lane)) continue;
      next = samples.try_emplace(next, {call.group, front.lane, other.lane});
      EndSamples& own = (next++)->second;
      own.distances.push_back(graph[other].time().end - graph[front].time().end);
      own.transfers.push_back(call.transfer);
    }
  }
  std::vector<EndSamples*> all;
  all.reserve(samples.size());
  for (auto& [key, own] : samples) all.push_back(&own);
  for_each_index(all.size(), all.size() * kEnoughCalls,
                 [&](std::uint32_t index) { all[index]->offset = offset_in(*all[index]); });
  for (const auto& [key, own] : samples) {
    if (own.offset) graph.clocks.link(std::get<1>(key), std::get<2>(key), *own.offset);
  }
}

// A small send ends without its receive. Ends that stay together while the starts vary show that these do
// not.
void link_clocks_by_sends(Graph& graph) {
  constexpr std::size_t kFewestSends = 4;
  constexpr std::size_t kEnoughSends = 64;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::vector<Nanos>, std::vector<Nanos>>>
      samples;
  for (const Call& call : graph.calls) {
    const Member first = call.members.front();
    const Member second = call.members.back();
    if (!is_point_to_point(graph[first].type->kind) || graph.clocks.offset(first.lane, second.lane)) continue;
    auto& [starts, ends] = samples[{first.lane, second.lane}];
    if (ends.size() >= kEnoughSends) continue;
    starts.push_back(graph[second].time().start - graph[first].time().start);
    ends.push_back(graph[second].time().end - graph[first].time().end);
  }
  const auto spread = [](const std::vector<Nanos>& values) {
    return percentile(values, 80) - percentile(values, 20);
  };
  for (const auto& [lanes, own] : samples) {
    const auto& [starts, ends] = own;
    const Nanos offset = median(ends);
    if (ends.size() < kFewestSends || spread(ends) > std::max(std::abs(offset) / 10, kMillisecond)) continue;
    // Small errors would add up along a pipeline.
    if (std::abs(offset) < kMillisecond) graph.clocks.link(lanes.first, lanes.second, 0);
    if (spread(starts) > 3 * spread(ends)) graph.clocks.link(lanes.first, lanes.second, offset);
  }
}

const RecordedGroup* recorded_group(const Timeline& timeline, const Arrival& arrival) {
  return arrival.type->group ? &timeline.captures[arrival.capture].calls.groups[*arrival.type->group]
                             : nullptr;
}

}  // namespace rlinsight
