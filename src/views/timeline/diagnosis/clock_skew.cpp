// A collective ends at the same moment on all its ranks. If a rank sees its matched calls end at a steady
// distance from where the others do, its clock is off.
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
#include "questions.h"
#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

constexpr Nanos kSmallestSkew = 2 * kMillisecond;

// The lane whose clock is taken to be right: the median one. If half of the ranks disagree with the other
// half, the half with the lowest rank is taken.
std::uint32_t reference_lane(const LaneClocks& clocks, std::vector<std::uint32_t> lanes) {
  const Nanos first = clocks.ahead(lanes.front());
  std::ranges::stable_sort(lanes, {}, [&](std::uint32_t lane) { return clocks.ahead(lane); });
  const std::uint32_t lower = lanes[(lanes.size() - 1) / 2];
  const std::uint32_t upper = lanes[lanes.size() / 2];
  return std::abs(clocks.ahead(lower) - first) <= std::abs(clocks.ahead(upper) - first) ? lower : upper;
}

void take_clock_offsets(DiagnosisContext& context, const std::vector<std::string_view>& hosts) {
  const Graph& graph = context.graph;
  std::map<std::uint32_t, std::vector<std::uint32_t>> sets;
  for (std::uint32_t lane = 0; lane < graph.lanes.size(); ++lane)
    sets[graph.clocks.set_of(lane)].push_back(lane);
  std::set<std::uint32_t> jobs;
  std::vector<bool> is_compared(hosts.size());
  context.clock_offsets.resize(hosts.size());
  for (const auto& [set, lanes] : sets) {
    if (lanes.size() < 2) continue;
    context.clocks_are_apart |= !jobs.insert(graph.lanes[set].job).second;
    const std::uint32_t reference = reference_lane(graph.clocks, lanes);
    for (const std::uint32_t lane : lanes) {
      const std::uint32_t worker = graph.lanes[lane].worker;
      const Nanos offset = graph.clocks.ahead(lane) - graph.clocks.ahead(reference);
      const bool same_host = !hosts[worker].empty() && hosts[worker] == hosts[graph.lanes[reference].worker];
      is_compared[worker] = true;
      if (!same_host && std::abs(offset) >= kSmallestSkew) context.clock_offsets[worker] = offset;
    }
  }
  context.clocks_compared = static_cast<std::uint64_t>(std::ranges::count(is_compared, true));
}

// Workers of one host, or where hosts are unknown, with nearly the same offset.
std::vector<std::vector<std::uint32_t>> skewed_hosts(const DiagnosisContext& context,
                                                     const std::vector<std::string_view>& hosts) {
  std::vector<std::vector<std::uint32_t>> groups;
  for (std::uint32_t worker = 0; worker < hosts.size(); ++worker) {
    const Nanos offset = context.clock_offsets[worker];
    if (offset == 0) continue;
    const auto together = std::ranges::find_if(groups, [&](const auto& group) {
      const std::uint32_t other = group.front();
      return hosts[other] == hosts[worker] &&
             context.timeline.workers[other].replica == context.timeline.workers[worker].replica &&
             (!hosts[worker].empty() ||
              std::abs(context.clock_offsets[other] - offset) <= std::abs(offset) / 10);
    });
    (together == groups.end() ? groups.emplace_back() : *together).push_back(worker);
  }
  return groups;
}

TimelineFinding skew_finding(const DiagnosisContext& context, const std::vector<std::uint32_t>& group,
                             std::string_view host) {
  const Timeline& timeline = context.timeline;
  std::vector<Nanos> offsets;
  offsets.reserve(group.size());
  for (const std::uint32_t worker : group) offsets.push_back(context.clock_offsets[worker]);
  const Worker& first = timeline.workers[group.front()];
  std::string who = workers_words(timeline, group);
  if (!host.empty()) who = fmt::format("host {} ({})", host, who);
  const Nanos offset = median(offsets);
  return {{.kind = &finding_kinds::kClockSkew,
           .message = fmt::format(
               "The clock of {} is {} {} its peers', judging by collectives that must end together; "
               "this shifts its bars and widens wall times, and no other finding rests on it.",
               who, human_duration(std::abs(offset)), offset > 0 ? "ahead of" : "behind"),
           .rank = first.rank,
           .replica = first.replica,
           .ranks = ranks_of(timeline, group),
           .advice = "Synchronise the hosts' clocks, with chrony or PTP, before the next recording."},
          Evidence{timeline.steps.empty() ? timeline.time : timeline.steps.front().time, std::nullopt,
                   group.front()},
          group};
}

}  // namespace

void warn_of_skew(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  Nanos largest = 0;
  for (const Nanos offset : context.clock_offsets) largest = std::max(largest, std::abs(offset));
  if (largest == 0 || timeline.steps.empty() || timeline.is_plain() ||
      !at_least(largest, 0.05, context.time_of_steps() / std::ssize(timeline.steps)))
    return;
  for (Answer& answer : context.diagnosis.answers) {
    if (answer.topic == "steps" || answer.topic == "pools")
      answer.message += fmt::format(" Up to {} of each step is only the offset between the clocks.",
                                    human_duration(largest));
  }
}

void find_clock_skew(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  std::vector<std::string_view> hosts(timeline.workers.size());
  for (const Span& span : timeline.spans) hosts[span.worker] = timeline.captures[span.capture].origin.host;
  take_clock_offsets(context, hosts);
  for (const auto& group : skewed_hosts(context, hosts))
    context.diagnosis.findings.push_back(skew_finding(context, group, hosts[group.front()]));
}

}  // namespace rlinsight
