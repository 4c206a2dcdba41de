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

// The middle one by the time of its collectives. Of two equally large camps, the lowest rank's is taken to be
// right.
const Turn* reference_turn(const std::vector<const Turn*>& turns) {
  const auto last_end = [](const Turn* turn) {
    return turn->spans.front()->time.start + turn->spans.front()->collective_ends.back();
  };
  std::vector<const Turn*> sorted = turns;
  std::ranges::stable_sort(sorted, {}, last_end);
  const Turn* const lower = sorted[(sorted.size() - 1) / 2];
  const Turn* const upper = sorted[sorted.size() / 2];
  const Nanos first = last_end(turns.front());
  return std::abs(last_end(lower) - first) <= std::abs(last_end(upper) - first) ? lower : upper;
}

void compare_clocks(const std::vector<const Turn*>& turns, std::vector<ClockSamples>& samples) {
  const Turn& reference = *reference_turn(turns);
  const Span& theirs = *reference.spans.front();
  for (const Turn* turn : turns) {
    const Span& ours = *turn->spans.front();
    ClockSamples& own = samples[turn->worker];
    own.reference_hosts.insert(reference.capture->origin.host);
    own.starts.push_back(ours.time.start - theirs.time.start);
    own.ends.push_back(ours.time.end - theirs.time.end);
    for (std::size_t i = 0; i < ours.collective_ends.size(); ++i) {
      own.collectives.push_back(own.starts.back() + ours.collective_ends[i] - theirs.collective_ends[i]);
    }
  }
}

std::vector<ClockSamples> gather_clock_samples(const Inquiry& inquiry) {
  std::vector<ClockSamples> samples(inquiry.timeline.workers.size());
  for (const Round& round : inquiry.rounds) {
    for (const auto& peers : peer_groups(inquiry.timeline, round)) {
      // Only equally many collectives can be matched by their order.
      std::map<std::uint64_t, std::vector<const Turn*>> by_count;
      for (const Turn* turn : peers) by_count[turn->spans.front()->collectives].push_back(turn);
      for (const auto& [count, turns] : by_count) {
        if (count > 0 && turns.size() > 1) compare_clocks(turns, samples);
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
std::vector<std::vector<std::uint32_t>> skewed_hosts(const Inquiry& inquiry,
                                                     const std::vector<std::string_view>& hosts) {
  std::vector<std::vector<std::uint32_t>> groups;
  for (std::uint32_t worker = 0; worker < hosts.size(); ++worker) {
    const Nanos offset = inquiry.clock_offsets[worker];
    if (offset == 0) continue;
    const auto together = std::ranges::find_if(groups, [&](const auto& group) {
      const std::uint32_t other = group.front();
      return hosts[other] == hosts[worker] &&
             inquiry.timeline.workers[other].replica == inquiry.timeline.workers[worker].replica &&
             (!hosts[worker].empty() ||
              std::abs(inquiry.clock_offsets[other] - offset) <= std::abs(offset) / 10);
    });
    (together == groups.end() ? groups.emplace_back() : *together).push_back(worker);
  }
  return groups;
}

TimelineFinding skew_finding(const Inquiry& inquiry, const std::vector<std::uint32_t>& group,
                             std::string_view host) {
  std::vector<std::int64_t> ranks;
  std::vector<Nanos> offsets;
  for (const std::uint32_t worker : group) {
    ranks.push_back(inquiry.timeline.workers[worker].rank.value_or(0));
    offsets.push_back(inquiry.clock_offsets[worker]);
  }
  const Worker& first = inquiry.timeline.workers[group.front()];
  std::string who =
      fmt::format("rank{} {}", ranks.size() > 1 ? "s" : "", shortened(number_ranges(ranks), 40));
  if (first.replica) who = fmt::format("replica {} {}", *first.replica, who);
  if (!host.empty()) who = fmt::format("host {} ({})", host, who);
  const Nanos offset = median(offsets);
  // Ranks of other replicas on the same host have their own numbers, and are not marked.
  std::vector<std::uint32_t> culprits = group;
  std::erase_if(culprits, [&](std::uint32_t worker) {
    return inquiry.timeline.workers[worker].replica != first.replica;
  });
  return {{.kind = &finding_kinds::kClockSkew,
           .message = fmt::format(
               "The clock of {} is {} {} its peers', judging by collectives that must end together; "
               "this shifts its bars and widens wall times, and no other finding rests on it.",
               who, human_duration(std::abs(offset)), offset > 0 ? "ahead of" : "behind"),
           .rank = first.rank,
           .replica = first.replica},
          Evidence{inquiry.timeline.steps.front().time, std::nullopt, group.front()},
          culprits};
}

}  // namespace

void find_clock_skew(Inquiry& inquiry) {
  const Timeline& timeline = inquiry.timeline;
  std::vector<std::string_view> hosts(timeline.workers.size());
  for (const Span& span : timeline.spans) hosts[span.worker] = timeline.captures[span.capture].origin.host;
  const std::vector<ClockSamples> samples = gather_clock_samples(inquiry);
  for (std::size_t worker = 0; worker < samples.size(); ++worker) {
    inquiry.clock_offsets.push_back(steady_offset(samples[worker], hosts[worker]));
    inquiry.clocks_compared += samples[worker].collectives.size() >= kFewestCollectives ? 1 : 0;
  }
  for (const auto& group : skewed_hosts(inquiry, hosts)) {
    inquiry.diagnosis.findings.push_back(skew_finding(inquiry, group, hosts[group.front()]));
  }
}

}  // namespace rlinsight
