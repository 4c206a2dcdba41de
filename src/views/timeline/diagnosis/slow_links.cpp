// A group's transfers, set against like ones of other groups. Only calls that were seen on all their members
// count, since in the others a transfer includes waiting.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "../findings.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/format.h"

namespace rlinsight {
namespace {

constexpr double kSlowRatio = 1.5;
constexpr double kSlowRatioWithoutSizes = 2;
constexpr double kLinkShareOfStage = 0.02;
constexpr std::size_t kFewestLinkCalls = 2;
constexpr std::size_t kFewestInferredCalls = 8;  // a few calls that lack a member would seem slow

// Groups are alike if they are as large and do the same.
struct Likeness {
  std::uint32_t stage = 0;
  std::uint32_t job = 0;
  CollectiveKind kind = CollectiveKind::Unknown;
  GroupRole role = GroupRole::Unknown;
  std::size_t members = 0;
  std::int64_t stride = 0;  // between the ranks of a group that was not recorded, and so may be mistaken
  // Without sizes, only the same kernel in the same pipeline stages moves as much.
  std::set<std::optional<std::uint32_t>> pipeline_stages;
  std::string_view kernel;
  bool has_sizes = false;

  friend auto operator<=>(const Likeness&, const Likeness&) = default;
};

using CallsByGroup = std::map<std::uint32_t, std::vector<const Call*>>;

struct SlowGroup {
  Nanos excess = 0;
  Nanos exposed_excess = 0;
  Nanos usual = 0;  // what the same calls would take elsewhere
  std::uint64_t calls = 0;
  std::set<std::uint32_t> references;
  bool knows_hosts = true;
  bool has_sizes = true;
  const Call* longest = nullptr;
  std::set<CollectiveKind> kinds;
  Fault fault;
};

// 0 if they are not known.
std::size_t hosts_of(const DiagnosisContext& context, const Call& call) {
  std::set<std::string_view> hosts;
  for (const Member member : call.members)
    hosts.insert(context.timeline.captures[context.graph[member].capture].origin.host);
  return hosts.contains("") ? 0 : hosts.size();
}

std::map<Likeness, CallsByGroup> like_calls(const DiagnosisContext& context) {
  const Graph& graph = context.graph;
  std::map<Likeness, CallsByGroup> all;
  std::map<std::uint32_t, Likeness> of_groups;
  for (const Call& call : graph.calls) {
    const Arrival& last = graph[call.last];
    if (!graph.is_whole(call) || last.span == nullptr || last.type->on_host) continue;
    const auto [entry, is_new] = of_groups.try_emplace(call.group);
    if (is_new) {
      entry->second = {.job = graph.lanes[call.last.lane].job,
                       .role = context.layout.roles[call.group],
                       .members = call.members.size()};
      if (graph.groups[call.group].recorded == nullptr)
        entry->second.stride = graph.lanes[call.members[1].lane].rank.value_or(0) -
                               graph.lanes[call.members[0].lane].rank.value_or(0);
      for (const Member member : call.members)
        entry->second.pipeline_stages.insert(context.layout.stage_of(graph.lanes[member.lane].worker));
    }
    Likeness likeness = entry->second;
    likeness.stage = last.span->stage.value_or(0);
    likeness.kind = last.type->kind == CollectiveKind::Receive ? CollectiveKind::Send : last.type->kind;
    likeness.has_sizes = last.recorded->bytes > 0;
    if (likeness.has_sizes) likeness.pipeline_stages.clear();
    if (!likeness.has_sizes) likeness.kernel = last.type->kernel;
    all[likeness][call.group].push_back(&call);
  }
  return all;
}

// The median call of a group within one range of sizes.
struct UsualCall {
  std::uint32_t group = 0;
  double bytes = 0;  // without sizes, its ranks' work stands in, since more tokens make larger messages
  double transfer = 0;
  std::size_t hosts = 0;
};

double size_of_call(const Graph& graph, const Call& call) {
  const Arrival& last = graph[call.last];
  return static_cast<double>(last.recorded->bytes > 0 ? last.recorded->bytes
                                                      : std::max<Nanos>(last.span->figures.compute, 1));
}

// A small message takes as long as a slightly smaller one, so the estimate never shrinks with the size.
double expected_transfer(const UsualCall& usual, double bytes) {
  return usual.transfer * std::max(1.0, bytes / usual.bytes);
}

UsualCall usual_call_of(const DiagnosisContext& context, std::uint32_t group,
                        std::vector<const Call*> calls) {
  const auto middle = calls.begin() + (std::ssize(calls) - 1) / 2;
  std::ranges::nth_element(calls, middle, {},
                           [](const Call* call) { return std::pair(call->transfer, call); });
  return {group, size_of_call(context.graph, **middle), static_cast<double>((*middle)->transfer),
          hosts_of(context, **middle)};
}

bool share_a_rank(const CallGroup& one, const CallGroup& other) {
  return std::ranges::any_of(
      one.lanes, [&](std::uint32_t lane) { return std::ranges::binary_search(other.lanes, lane); });
}

void add_slow_calls(const Graph& graph, const std::vector<const Call*>& calls, double excess_share,
                    SlowGroup& slow) {
  for (const Call* call : calls) {
    const auto excess = static_cast<Nanos>(excess_share * static_cast<double>(call->transfer));
    slow.excess += excess;
    slow.exposed_excess += std::min(excess, graph[call->last].recorded->exposed);
    slow.usual += call->transfer - excess;
    ++slow.calls;
    slow.fault.slow_calls.emplace_back(call - graph.calls.data(), 1 - excess_share);
    if (slow.longest == nullptr || call->transfer > slow.longest->transfer) slow.longest = call;
  }
}

// `groups` hold calls of about one size.
void compare_groups(const DiagnosisContext& context, const Likeness& likeness, const CallsByGroup& groups,
                    std::map<std::pair<std::uint32_t, std::uint32_t>, SlowGroup>& slow) {
  const Graph& graph = context.graph;
  std::vector<UsualCall> usual;
  for (const auto& [group, calls] : groups) {
    const bool is_certain = graph.groups[group].recorded != nullptr || likeness.has_sizes;
    if (calls.size() >= (is_certain ? kFewestLinkCalls : kFewestInferredCalls))
      usual.push_back(usual_call_of(context, group, calls));
  }
  // A kernel without a duration has lost it.
  std::erase_if(usual, [](const UsualCall& one) { return one.transfer <= 0; });
  if (usual.size() < 2) return;
  std::ranges::stable_sort(usual, {}, [](const UsualCall& one) { return one.transfer / one.bytes; });
  // A group that spans more hosts than another is slower for that.
  std::map<std::size_t, std::vector<UsualCall>> by_least_hosts;
  for (const UsualCall& own : usual) {
    std::vector<UsualCall>& rivals = by_least_hosts[own.hosts];
    if (rivals.empty())
      std::ranges::copy_if(usual, std::back_inserter(rivals),
                           [&](const UsualCall& other) { return other.hosts >= own.hosts; });
    const UsualCall& reference = rivals[(rivals.size() - 1) / 2];
    const double least = likeness.has_sizes ? kSlowRatio : kSlowRatioWithoutSizes;
    if (own.transfer < least * expected_transfer(reference, own.bytes)) continue;
    // Without sizes, two groups of one rank do different things.
    if (!likeness.has_sizes && share_a_rank(graph.groups[own.group], graph.groups[reference.group])) continue;
    SlowGroup& found = slow[{likeness.stage, own.group}];
    const double excess_share = 1 - expected_transfer(reference, own.bytes) / own.transfer;
    add_slow_calls(graph, groups.at(own.group), excess_share, found);
    for (const UsualCall& other : rivals) {
      if (other.transfer < least * expected_transfer(reference, other.bytes))
        found.references.insert(other.group);
    }
    found.knows_hosts &= own.hosts > 0;
    found.has_sizes &= likeness.has_sizes;
    found.kinds.insert(likeness.kind);
  }
}

// Splits the calls where their sizes, in order, have doubled.
std::vector<CallsByGroup> by_size(const Graph& graph, const CallsByGroup& groups) {
  std::vector<const Call*> calls;
  for (const auto& [group, own] : groups) calls.insert(calls.end(), own.begin(), own.end());
  const auto bytes_in = [&](const Call* call) { return graph[call->last].recorded->bytes; };
  std::ranges::stable_sort(calls, {}, bytes_in);
  std::vector<CallsByGroup> ranges;
  std::int64_t smallest = 0;
  for (const Call* call : calls) {
    if (ranges.empty() || bytes_in(call) / 2 > std::max<std::int64_t>(smallest, 0)) {
      ranges.emplace_back();
      smallest = bytes_in(call);
    }
    ranges.back()[call->group].push_back(call);
  }
  return ranges;
}

TimelineFinding slow_link_finding(const DiagnosisContext& context, std::uint32_t stage,
                                  const CallGroup& group, const SlowGroup& slow) {
  const Timeline& timeline = context.timeline;
  std::vector<std::uint32_t> workers;
  workers.reserve(group.lanes.size());
  for (const std::uint32_t lane : group.lanes) workers.push_back(context.graph.lanes[lane].worker);
  workers.erase(std::ranges::unique(workers).begin(), workers.end());
  std::string kind(slow.kinds.size() == 1 ? collective_kind_name(*slow.kinds.begin()) : "unknown");
  std::ranges::replace(kind, '_', '-');
  const auto calls = static_cast<Nanos>(slow.calls);
  std::string message = fmt::format(
      "the {} among {} are slow once all have arrived: {} take {} each, {:.1f} times as long as {} ones in "
      "{}.",
      kind == "unknown" ? "transfers" : kind + " transfers", workers_words(timeline, workers),
      counted(slow.calls, "call"), human_duration((slow.usual + slow.excess) / calls),
      static_cast<double>(slow.usual + slow.excess) / static_cast<double>(std::max<Nanos>(slow.usual, 1)),
      slow.has_sizes ? "equally large" : "the same", counted(slow.references.size(), "other group"));
  if (!slow.knows_hosts)
    message += " The captures do not name their hosts, so this group may simply span more of them.";
  const Arrival& longest = context.graph[slow.longest->last];
  return {{.kind = &finding_kinds::kSlowLink,
           .message = in_stage(timeline, stage_words(timeline, stage), message),
           .cost = slow.excess,
           .stage = timeline.stages[stage].name,
           .replica = timeline.workers[workers.front()].replica,
           .ranks = ranks_of(timeline, workers),
           .advice = fmt::format("Test the links between those devices with {}.",
                                 find_trace_format(timeline.captures[longest.capture].format)->link_check)},
          Evidence{longest.time(), stage, context.graph.lanes[slow.longest->last.lane].worker},
          workers,
          slow.fault,
          {.title = "The mean transfer, once all ranks have arrived",
           .bars = {time_bar(workers_words(timeline, workers), (slow.usual + slow.excess) / calls, true),
                    time_bar("like calls of " + counted(slow.references.size(), "other group"),
                             slow.usual / calls)}}};
}

}  // namespace

void find_slow_links(DiagnosisContext& context) {
  const Graph& graph = context.graph;
  std::map<std::pair<std::uint32_t, std::uint32_t>, SlowGroup> slow;  // by stage and group
  for (const auto& [likeness, groups] : like_calls(context)) {
    if (groups.size() < 2) continue;
    context.links_compared.insert(likeness.stage);
    for (const CallsByGroup& range : by_size(graph, groups)) compare_groups(context, likeness, range, slow);
  }
  std::map<std::uint32_t, Nanos> delays;
  for (const auto& [key, own] : slow) {
    const auto [stage, group] = key;
    Nanos duration = 0;
    for (const StageRun& run : context.stage_runs) duration += run.stage == stage ? run.longest : 0;
    if (own.excess < kSmallestCost || !at_least(own.exposed_excess, kLinkShareOfStage, duration)) continue;
    delays[stage] = std::max(delays[stage], own.exposed_excess);
    context.explained_transfer[stage] +=
        own.exposed_excess * std::ssize(graph.groups[group].lanes) / std::ssize(graph.lanes);
    context.diagnosis.findings.push_back(slow_link_finding(context, stage, graph.groups[group], own));
  }
  for (const auto& [stage, delay] : delays) context.explained_wait[stage] += delay;
}

}  // namespace rlinsight
