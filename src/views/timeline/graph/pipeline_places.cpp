// Which pipeline stage each worker is: by its file's name or its pipeline group; else by the distance between
// the ranks that send to each other; else by its own sends and receives.
#include <algorithm>
#include <map>
#include <set>

#include "layout.h"
#include "rlinsight/base/spare_threads.h"

namespace rlinsight {
namespace {

using Places = std::vector<std::optional<PipelinePlace>>;

// What the captures of a worker say.
struct PipelineFacts {
  std::optional<PipelinePlace> named;
  std::int64_t world = 0;
  std::set<std::int64_t> distances;     // to the ranks that it sends to or receives from
  std::set<std::uint32_t> neighbours;   // the profiled ones, as workers
  std::map<std::uint32_t, Nanos> work;  // by operator; only of a worker that sends or receives
  bool has_pair = false;                // its sends were paired with another's receives
  bool exchanges_across = false;        // an all-to-all joins it to ranks that seem to be of another stage
};

std::optional<PipelinePlace> named_place(const Capture& capture) {
  for (const RecordedGroup& group : capture.calls.groups) {
    if (group.listed > 1 && group.place && role_in_description(group.description) == GroupRole::Pipeline)
      return PipelinePlace{*group.place, group.listed};
  }
  const auto label = capture.origin.pipeline_stage;
  return label ? std::optional(PipelinePlace{static_cast<std::uint32_t>(*label)}) : std::nullopt;
}

void add_recorded_partners(const Capture& capture, std::int64_t rank, PipelineFacts& facts) {
  for (const CallType& type : capture.calls.types) {
    if (!is_point_to_point(type.kind) || type.on_host) continue;
    if (type.peer >= 0) facts.distances.insert(std::abs(*type.peer - rank));
    if (!type.group) continue;
    const std::vector<std::int64_t>& ranks = capture.calls.groups[*type.group].first_ranks;
    if (ranks.size() > 1) facts.distances.insert(std::abs(ranks[1] - ranks[0]));
  }
}

void add_matched_partners(const Graph& graph, const std::vector<PipelineSigns>& signs,
                          std::vector<PipelineFacts>& facts) {
  std::vector<bool> seen(graph.groups.size());
  for (const Call& call : graph.calls) {
    const CallType& type = *graph[call.last].type;
    if (!is_point_to_point(type.kind) || type.on_host || seen[call.group]) continue;
    seen[call.group] = true;
    const std::vector<std::uint32_t>& lanes = graph.groups[call.group].lanes;
    const Lane& first = graph.lanes[lanes.front()];
    const Lane& second = graph.lanes[lanes.back()];
    if (lanes.size() > 2) {
      facts[first.worker].exchanges_across |= std::ranges::any_of(lanes, [&](std::uint32_t lane) {
        return signs[graph.lanes[lane].worker].receives_first != signs[first.worker].receives_first;
      });
      continue;
    }
    facts[first.worker].neighbours.insert(second.worker);
    facts[second.worker].neighbours.insert(first.worker);
    // Two ranks of one stage can also exchange tokens in such kernels.
    if (!graph.groups[call.group].is_pair) continue;
    facts[first.worker].has_pair = true;
    if (first.rank && second.rank) facts[first.worker].distances.insert(std::abs(*second.rank - *first.rank));
  }
}

std::vector<PipelineFacts> pipeline_facts(const Timeline& timeline, const Graph& graph,
                                          const std::vector<PipelineSigns>& signs) {
  std::vector<PipelineFacts> facts(timeline.workers.size());
  std::vector<std::vector<const Span*>> by_worker(facts.size());
  for (const Span& span : timeline.spans) by_worker[span.worker].push_back(&span);
  for_each_index(facts.size(), timeline.spans.size(), [&](std::uint32_t worker) {
    PipelineFacts& own = facts[worker];
    std::set<std::uint32_t> seen;
    for (const Span* span : by_worker[worker]) {
      if (signs[worker].sends > 0) {
        for (const OperatorTotal& total : span->work.local_operators()) own.work[total.name] += total.time;
      }
      if (!seen.insert(span->capture).second) continue;
      const Capture& capture = timeline.captures[span->capture];
      if (!own.named) own.named = named_place(capture);
      own.world = std::max(own.world, capture.origin.world_size.value_or(0));
      if (const auto rank = timeline.workers[worker].rank) add_recorded_partners(capture, *rank, own);
    }
  });
  add_matched_partners(graph, signs, facts);
  return facts;
}

// The workers of one job that send or receive.
struct Senders {
  const Timeline& timeline;
  const std::vector<PipelineSigns>& signs;
  const std::vector<PipelineFacts>& facts;
  std::vector<std::uint32_t> workers;

  template <typename Test>
  [[nodiscard]] bool any(const Test& test) const {
    return std::ranges::any_of(workers, test);
  }

  // Such as the embedding of the first stage, or the loss of the last.
  [[nodiscard]] bool has_own_kernels(std::uint32_t worker, std::uint32_t other) const {
    Nanos all = 0;
    Nanos own = 0;
    for (const auto& [name, time] : facts[worker].work) {
      all += time;
      if (!facts[other].work.contains(name)) own += time;
    }
    return own > all / 100;
  }

  [[nodiscard]] bool has_first_stage() const {
    const auto receives_first = [&](std::uint32_t worker) { return signs[worker].receives_first; };
    const auto later = std::ranges::find_if(workers, receives_first);
    const auto first = std::ranges::find_if_not(workers, receives_first);
    if (later == workers.end() || first == workers.end() ||
        any([&](std::uint32_t worker) { return facts[worker].exchanges_across; }))
      return false;
    return signs[*later].is_sure || any([&](std::uint32_t worker) {
             return receives_first(worker) &&
                    (has_own_kernels(worker, *first) || has_own_kernels(*first, worker));
           });
  }

  // Ranks that exchange with each other, in a ring or all with all, do so equally often. A stage's warm-up
  // is shorter than that of the one before it. And ranks with nothing to exchange yet can only be receiving.
  [[nodiscard]] bool has_unequal_neighbours() const {
    return any([&](std::uint32_t worker) {
      const std::set<std::uint32_t>& neighbours = facts[worker].neighbours;
      return std::ranges::any_of(neighbours, [&](std::uint32_t other) {
        return facts[other].neighbours.size() > neighbours.size() ||
               (signs[worker].is_sure && signs[worker].sends != signs[other].sends) ||
               (signs[worker].is_sure && facts[worker].has_pair && signs[worker].opens_idle &&
                signs[other].opens_idle);
      });
    });
  }

  // How many sends lie between each worker and a first stage, or without one, the end of its chain.
  [[nodiscard]] std::map<std::uint32_t, std::uint32_t> hops(bool from_first_stage) const {
    std::map<std::uint32_t, std::uint32_t> found;
    for (const std::uint32_t start : workers) {
      if (found.contains(start) || (from_first_stage && signs[start].receives_first)) continue;
      std::uint32_t worker = start;
      for (std::uint32_t hop = 0; found.try_emplace(worker, hop).second; ++hop) {
        const auto next = std::ranges::find_if(facts[worker].neighbours,
                                               [&](std::uint32_t other) { return !found.contains(other); });
        if (next != facts[worker].neighbours.end()) worker = *next;
      }
    }
    return found;
  }

  // Ranks are numbered along one kind of parallelism after the other, so a stage's successor is always
  // equally many ranks on. Megatron numbers the pipeline last.
  bool place_by_distance(Places& places) const {
    std::set<std::int64_t> distances;
    std::int64_t world = 0;
    for (const std::uint32_t worker : workers) {
      if (!(timeline.workers[worker].rank >= 0)) return false;
      distances.insert(facts[worker].distances.upper_bound(0), facts[worker].distances.end());
      world = std::max({world, facts[worker].world, *timeline.workers[worker].rank + 1});
    }
    const bool knows_first = has_first_stage();
    const bool knows_world = any([&](std::uint32_t worker) { return facts[worker].world == world; });
    std::int64_t longest_chain = 1;
    for (const auto& [worker, hop] : hops(knows_first))
      longest_chain = std::max<std::int64_t>(longest_chain, hop + 1);
    for (const std::int64_t distance : distances) {
      for (const std::int64_t depth : {(world - 1) / distance + 1, longest_chain}) {
        const auto stage_of = [&](std::uint32_t worker) {
          return *timeline.workers[worker].rank / distance % depth;
        };
        const auto contradicts = [&](std::uint32_t worker) {
          return knows_first ? (stage_of(worker) > 0) != signs[worker].receives_first : stage_of(worker) == 0;
        };
        if (depth < 2 || any(contradicts)) continue;
        for (const std::uint32_t worker : workers) {
          places[worker] = {static_cast<std::uint32_t>(stage_of(worker)),
                            knows_world ? std::optional<std::uint32_t>(depth) : std::nullopt};
        }
        return true;
      }
    }
    return false;
  }

  // A worker that no chain reaches joins those with as many sends.
  void place_by_sends(Places& places) const {
    const bool knows_first = has_first_stage();
    const auto found = knows_first ? hops(true) : std::map<std::uint32_t, std::uint32_t>();
    std::map<std::uint64_t, std::uint32_t> by_sends;
    std::uint32_t next = 0;
    for (const auto& [worker, hop] : found) {
      places[worker] = {hop};
      if (hop > 0) by_sends.try_emplace(signs[worker].sends, hop);
      next = std::max(next, hop + 1);
    }
    for (const std::uint32_t worker : workers) {
      if (places[worker]) continue;
      const auto [entry, is_new] = by_sends.try_emplace(signs[worker].sends, next);
      next += is_new ? 1 : 0;
      places[worker] = {entry->second};
    }
  }
};

// A file's name tells its own stage only, so the last is known if every rank is there.
void count_named_stages(const std::vector<std::uint32_t>& jobs, const std::vector<PipelineFacts>& facts,
                        Places& places) {
  std::map<std::uint32_t, std::pair<std::int64_t, std::uint32_t>> seen;  // by job: workers, stages
  for (std::size_t worker = 0; worker < places.size(); ++worker) {
    auto& [workers, stages] = seen[jobs[worker]];
    if (places[worker])
      std::tie(workers, stages) = std::pair(workers + 1, std::max(stages, places[worker]->stage + 1));
  }
  for (std::size_t worker = 0; worker < places.size(); ++worker) {
    const auto [workers, stages] = seen[jobs[worker]];
    if (!places[worker] || places[worker]->depth || workers != facts[worker].world) continue;
    places[worker] = stages > 1 ? std::optional(PipelinePlace{places[worker]->stage, stages}) : std::nullopt;
  }
}

}  // namespace

Places pipeline_places(const Timeline& timeline, const Graph& graph,
                       const std::vector<PipelineSigns>& signs) {
  const std::vector<PipelineFacts> facts = pipeline_facts(timeline, graph, signs);
  const std::vector<std::uint32_t> jobs = jobs_of_workers(timeline);
  Places places(facts.size());
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_job;
  for (std::uint32_t worker = 0; worker < facts.size(); ++worker) {
    places[worker] = facts[worker].named;
    if (!places[worker] && signs[worker].sends > 0) by_job[jobs[worker]].push_back(worker);
  }
  count_named_stages(jobs, facts, places);
  for (auto& [job, workers] : by_job) {
    const Senders senders{timeline, signs, facts, std::move(workers)};
    if (!senders.has_first_stage() && !senders.has_unequal_neighbours()) continue;
    if (!senders.place_by_distance(places)) senders.place_by_sends(places);
  }
  return places;
}

}  // namespace rlinsight
