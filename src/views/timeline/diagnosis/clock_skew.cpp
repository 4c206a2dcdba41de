// A collective ends at the same moment on all its ranks. If a rank sees every collective end at a steady
// distance from where its peers do, and its spans are displaced by as much, then its clock is off.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "questions.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr Nanos kSmallestSkew = 2 * kMillisecond;
constexpr std::size_t kFewestCollectives = 3;

// One worker's differences from the rest of its group.
struct ClockSamples {
  std::vector<Nanos> collectives;
  std::vector<Nanos> starts;
  std::vector<Nanos> ends;
  std::set<std::string_view> reference_hosts;
};

// The worker whose clock is taken to be right: the median by the end of its last collective. If half of the
// ranks disagree with the other half, the half with the lowest rank is taken.
const WorkerRun* reference_run(const std::vector<const WorkerRun*>& worker_runs) {
  const auto last_end = [](const WorkerRun* run) {
    return run->spans.front()->time.start + run->spans.front()->collective_ends.back();
  };
  std::vector<const WorkerRun*> sorted = worker_runs;
  std::ranges::stable_sort(sorted, {}, last_end);
  const WorkerRun* const lower = sorted[(sorted.size() - 1) / 2];
  const WorkerRun* const upper = sorted[sorted.size() / 2];
  const Nanos first = last_end(worker_runs.front());
  return std::abs(last_end(lower) - first) <= std::abs(last_end(upper) - first) ? lower : upper;
}

void compare_clocks(const std::vector<const WorkerRun*>& worker_runs, std::vector<ClockSamples>& samples) {
  const WorkerRun& reference = *reference_run(worker_runs);
  const Span& theirs = *reference.spans.front();
  for (const WorkerRun* run : worker_runs) {
    const Span& ours = *run->spans.front();
    ClockSamples& own = samples[run->worker];
    own.reference_hosts.insert(reference.capture->origin.host);
    own.starts.push_back(ours.time.start - theirs.time.start);
    own.ends.push_back(ours.time.end - theirs.time.end);
    for (std::size_t i = 0; i < ours.collective_ends.size(); ++i) {
      own.collectives.push_back(own.starts.back() + ours.collective_ends[i] - theirs.collective_ends[i]);
    }
  }
}

std::vector<ClockSamples> gather_clock_samples(const DiagnosisContext& context) {
  std::vector<ClockSamples> samples(context.timeline.workers.size());
  for (const StageRun& stage_run : context.stage_runs) {
    for (const auto& peers : peer_groups(context.timeline, stage_run)) {
      // Only equally many collectives can be matched by their order.
      std::map<std::uint64_t, std::vector<const WorkerRun*>> by_count;
      for (const WorkerRun* run : peers) by_count[run->spans.front()->collectives].push_back(run);
      for (const auto& [count, worker_runs] : by_count) {
        if (count > 0 && worker_runs.size() > 1) compare_clocks(worker_runs, samples);
      }
    }
  }
  return samples;
}

Nanos steady_offset(const ClockSamples& samples, std::string_view host) {
  const bool same_host = !host.empty() && samples.reference_hosts == std::set{host};
  const Nanos offset = median(samples.collectives);
  const Nanos size = std::abs(offset);
  if (same_host || samples.collectives.size() < kFewestCollectives || size < kSmallestSkew) return 0;
  const bool steady = percentile(samples.collectives, 80) - percentile(samples.collectives, 20) <= size / 2;
  const bool spans_moved_too = std::abs(median(samples.starts) - offset) <= size / 2 ||
                               std::abs(median(samples.ends) - offset) <= size / 2;
  return steady && spans_moved_too ? offset : 0;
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
  std::vector<std::int64_t> ranks;
  std::vector<Nanos> offsets;
  for (const std::uint32_t worker : group) {
    ranks.push_back(context.timeline.workers[worker].rank.value_or(0));
    offsets.push_back(context.clock_offsets[worker]);
  }
  const Worker& first = context.timeline.workers[group.front()];
  std::string who =
      fmt::format("rank{} {}", ranks.size() > 1 ? "s" : "", shortened(number_ranges(ranks), 40));
  if (first.replica) who = fmt::format("replica {} {}", *first.replica, who);
  if (!host.empty()) who = fmt::format("host {} ({})", host, who);
  const Nanos offset = median(offsets);
  // Ranks of other replicas on the same host have their own numbers, and are not marked.
  std::vector<std::uint32_t> culprits = group;
  std::erase_if(culprits, [&](std::uint32_t worker) {
    return context.timeline.workers[worker].replica != first.replica;
  });
  return {
      {.kind = &finding_kinds::kClockSkew,
       .message =
           fmt::format("The clock of {} is {} {} its peers', judging by collectives that must end together; "
                       "this shifts its bars and widens wall times, and no other finding rests on it.",
                       who, human_duration(std::abs(offset)), offset > 0 ? "ahead of" : "behind"),
       .rank = first.rank,
       .replica = first.replica},
      Evidence{context.timeline.steps.empty() ? context.timeline.time : context.timeline.steps.front().time,
               std::nullopt, group.front()},
      culprits};
}

}  // namespace

void find_clock_skew(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  std::vector<std::string_view> hosts(timeline.workers.size());
  for (const Span& span : timeline.spans) hosts[span.worker] = timeline.captures[span.capture].origin.host;
  const std::vector<ClockSamples> samples = gather_clock_samples(context);
  for (std::size_t worker = 0; worker < samples.size(); ++worker) {
    context.clock_offsets.push_back(steady_offset(samples[worker], hosts[worker]));
    context.clocks_compared += samples[worker].collectives.size() >= kFewestCollectives ? 1 : 0;
  }
  for (const auto& group : skewed_hosts(context, hosts)) {
    context.diagnosis.findings.push_back(skew_finding(context, group, hosts[group.front()]));
  }
}

}  // namespace rlinsight
