#include "layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// How the calls of a group behave.
struct GroupHabits {
  std::uint64_t calls = 0;
  std::uint64_t all_reduces = 0;
  std::uint64_t shardings = 0;  // all-gathers and reduce-scatters
  std::uint64_t sends = 0;
  Nanos duration = 0;
  Nanos hidden = 0;
  std::set<const Span*> spans;  // of one member
  bool on_host = false;
  bool moves_tokens_to_experts = false;
};

std::vector<GroupHabits> habits_of(const Graph& graph) {
  std::vector<GroupHabits> habits(graph.groups.size());
  for (const Call& call : graph.calls) {
    GroupHabits& own = habits[call.group];
    const Arrival& arrival = graph[call.members.front()];
    const CollectiveKind kind = arrival.type->kind;
    ++own.calls;
    own.all_reduces += kind == CollectiveKind::AllReduce ? 1 : 0;
    own.shardings += kind == CollectiveKind::AllGather || kind == CollectiveKind::ReduceScatter ? 1 : 0;
    own.sends += is_point_to_point(kind) ? 1 : 0;
    own.duration += call.transfer;
    own.hidden += graph[call.last].recorded->hidden;
    own.spans.insert(arrival.span);
    own.on_host = arrival.type->on_host;
    if (kind == CollectiveKind::Unknown && own.calls == 1) {
      const std::string kernel = lowercase(arrival.type->kernel);
      own.moves_tokens_to_experts = contains(kernel, "dispatch") || contains(kernel, "combine");
    }
  }
  return habits;
}

// Tensor parallelism reduces the activations of every layer among neighbouring ranks, and the next kernel
// needs the result. Gradients and shards travel more seldom, or beside compute.
GroupRole role_by_habits(const GroupHabits& habits, bool are_neighbours) {
  constexpr std::size_t kFewestLayerCalls = 16;
  if (habits.on_host) return GroupRole::Unknown;
  if (habits.moves_tokens_to_experts) return GroupRole::Expert;
  if (2 * (habits.all_reduces + habits.shardings) <= habits.calls) return GroupRole::Unknown;
  const std::size_t calls_per_span = habits.calls / habits.spans.size();
  if (calls_per_span < kFewestLayerCalls / 4 || habits.hidden > habits.duration / 4 || !are_neighbours)
    return GroupRole::Data;
  // FSDP without prefetching and sequence parallelism look alike.
  return calls_per_span >= kFewestLayerCalls && habits.all_reduces > habits.shardings ? GroupRole::Tensor
                                                                                      : GroupRole::Unknown;
}

GroupRole role_of_group(const Graph& graph, const CallGroup& group, const GroupHabits& habits,
                        const Layout& layout) {
  const GroupRole named =
      group.recorded != nullptr ? role_in_description(group.recorded->description) : GroupRole::Unknown;
  if (named != GroupRole::Unknown) return named;
  std::set<std::optional<std::uint32_t>> stages;
  std::vector<std::int64_t> ranks;
  for (const std::uint32_t lane : group.lanes) {
    stages.insert(layout.stage_of(graph.lanes[lane].worker));
    ranks.push_back(graph.lanes[lane].rank.value_or(lane));
  }
  if (stages.size() > 1) return 2 * habits.sends > habits.calls ? GroupRole::Pipeline : GroupRole::Unknown;
  if (group.recorded != nullptr && group.recorded->listed > 0)
    return role_by_habits(habits, group.recorded->are_neighbours);
  const auto [low, high] = std::ranges::minmax(ranks);
  return role_by_habits(habits, low >= 0 && high - low < std::ssize(ranks));
}

std::optional<std::int64_t>* size_for(GroupRole role, ParallelSizes& sizes) {
  const std::array<std::optional<std::int64_t>*, 6> by_role{nullptr,     &sizes.tensor, &sizes.pipeline,
                                                            &sizes.data, &sizes.expert, &sizes.context};
  return by_role.at(static_cast<std::size_t>(role));
}

// The trainer, or without one, the first replica.
std::uint32_t main_job(const Timeline& timeline, const std::vector<std::uint32_t>& jobs) {
  std::map<std::uint32_t, std::pair<bool, std::size_t>> weights;
  for (std::size_t worker = 0; worker < jobs.size(); ++worker)
    weights[jobs[worker]] = {timeline.workers[worker].pool == Pool::Trainer,
                             weights[jobs[worker]].second + 1};
  return std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; })->first;
}

// Of several groups with one role, that whose calls take longest counts: a tensor-parallel job also reduces
// its loss over all ranks.
ParallelSizes parallel_sizes(const Timeline& timeline, const Graph& graph, const Layout& layout,
                             const std::vector<GroupHabits>& habits) {
  const std::vector<std::uint32_t> jobs = jobs_of_workers(timeline);
  const std::uint32_t job = main_job(timeline, jobs);
  ParallelSizes sizes;
  std::map<GroupRole, Nanos> busiest;
  for (std::size_t index = 0; index < graph.groups.size(); ++index) {
    const CallGroup& group = graph.groups[index];
    const GroupRole role = layout.roles[index];
    auto* const size = size_for(role, sizes);
    if (size == nullptr || role == GroupRole::Pipeline || graph.lanes[group.lanes.front()].job != job ||
        habits[index].duration <= busiest[role])
      continue;
    busiest[role] = habits[index].duration;
    *size = group.size;
  }
  std::vector<std::uint8_t> is_seen(timeline.captures.size());
  for (const Span& span : timeline.spans) {
    if (jobs[span.worker] != job || std::exchange(is_seen[span.capture], 1) != 0) continue;
    if (const auto& place = layout.places[span.worker]; place && place->depth) sizes.pipeline = place->depth;
    for (const RecordedGroup& group : timeline.captures[span.capture].calls.groups) {
      auto* const size = size_for(role_in_description(group.description), sizes);
      if (size != nullptr && !*size) *size = group.size;
    }
  }
  return sizes;
}

}  // namespace

GroupRole role_in_description(std::string_view description) {
  using enum GroupRole;
  constexpr std::array<std::pair<std::string_view, GroupRole>, 17> kRoles{{
      {"tp", Tensor},
      {"tensor_model_parallel_group", Tensor},
      {"pp", Pipeline},
      {"pipeline_model_parallel_group", Pipeline},
      {"dp", Data},
      {"dp_cp", Data},
      {"fsdp", Data},
      {"ddp", Data},
      {"dp_shard", Data},
      {"dp_replicate", Data},
      {"data_parallel_group", Data},
      {"data_parallel_group_with_cp", Data},
      {"ep", Expert},
      {"exp", Expert},
      {"expert_model_parallel_group", Expert},
      {"cp", Context},
      {"context_parallel_group", Context},
  }};
  std::string name = lowercase(description.substr(0, description.find(':')));
  if (name.starts_with("mesh_")) name.erase(0, 5);
  const auto* const row = std::ranges::find(kRoles, name, [](const auto& one) { return one.first; });
  return row == kRoles.end() ? Unknown : row->second;
}

Layout layout_of(const Timeline& timeline, const Graph& graph, const std::vector<PipelineSigns>& signs) {
  Layout layout{pipeline_places(timeline, graph, signs)};
  const std::vector<GroupHabits> habits = habits_of(graph);
  for (std::size_t group = 0; group < graph.groups.size(); ++group)
    layout.roles.push_back(role_of_group(graph, graph.groups[group], habits[group], layout));
  layout.sizes = parallel_sizes(timeline, graph, layout, habits);
  return layout;
}

}  // namespace rlinsight
