#include "record_calls.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "rlinsight/trace/launches.h"

namespace rlinsight {
namespace {

// Shorter pauses are those between the launches of a host that is merely not ahead.
constexpr Nanos kLongPause = kMillisecond;
constexpr Nanos kLongestLaunch = 30 * kMicrosecond;

Nanos length_until(const IntervalSet& set, Nanos moment) { return set.length_within({-kLatestTime, moment}); }

Nanos work_within(const Activity& activity, Interval time) {
  return activity.compute.length_within(time) + activity.exposed_copy.length_within(time);
}

// Reads RecordedCall::host_before.
class HostClock {
 public:
  HostClock(const Trace& trace, std::int64_t process, const Activity& activity,
            std::span<const GlooCall> gloo, Nanos start)
      : trace_(trace), start_(start) {
    std::set<ThreadId> launchers;
    std::vector<Interval> blocked;
    for (const Request& request : requests_of(trace, process)) {
      if (!request.thread) continue;
      launchers.insert(*request.thread);
      // A launch blocks while the device's queue is full.
      const Interval launch = launch_of(trace, request.op)->time;
      if (launch.length() > kLongestLaunch && activity.figures_within(launch).busy > launch.length() / 2)
        blocked.push_back(launch);
    }
    knows_launches_ = !launchers.empty() || activity.window.empty();
    for (const GlooCall& call : gloo) {
      if (call.wait) blocked.push_back(*call.wait);
      issued_.emplace(call.id, call.issued);
    }
    for (const HostWait& wait : trace.host_waits) {
      const HostOp& call = trace.host_ops[wait.call];
      if (launchers.contains(call.thread)) blocked.push_back(call.time);
    }
    blocked_ = IntervalSet(std::move(blocked));
    if (!knows_launches_) find_pauses(activity);
  }

  [[nodiscard]] Nanos at(Nanos moment) const {
    return knows_launches_ ? moment - start_ - length_until(blocked_, moment) : length_until(pauses_, moment);
  }

  [[nodiscard]] Nanos at_launch(CollectiveId id) const {
    const Collective& call = trace_.collectives[id];
    if (!call.op) return at(issued_.at(id));
    const HostOp* const launch = knows_launches_ ? launch_of(trace_, *call.op) : nullptr;
    return at(launch != nullptr ? launch->time.start : call.time.start);
  }

  // The span's start and end on this clock.
  [[nodiscard]] Interval of(const Span& span) const {
    const Interval time = (knows_launches_ ? span.on_host : span.time).clipped_to({start_, kLatestTime});
    return {at(time.start), at(time.end)};
  }

 private:
  void find_pauses(const Activity& activity) {
    std::vector<Interval> pauses;
    Nanos end = start_;
    for (const Interval burst : activity.bursts_within(activity.window.interval(), kLongPause)) {
      if (burst.start - end >= kLongPause) pauses.push_back({end, burst.start});
      end = burst.end;
    }
    pauses_ = IntervalSet(std::move(pauses)).without(blocked_);
  }

  const Trace& trace_;
  Nanos start_;
  bool knows_launches_ = false;
  IntervalSet blocked_;
  IntervalSet pauses_;
  std::map<CollectiveId, Nanos> issued_;  // of gloo's calls
};

// Each rank counts its own sends and receives, so their numbers need not agree.
std::uint64_t shared_id_of(const CollectiveCall& call) {
  if (is_point_to_point(call.kind)) return 0;
  if (call.sequence && call.group && !call.sequence_starts_with_capture)
    return static_cast<std::uint64_t>(*call.sequence) + 1;
  return call.shared_id.value_or(0);
}

RecordedGroup outline_of(const ProcessGroup& group, std::optional<std::int64_t> rank) {
  RecordedGroup outline{group.name, group.description, group.size};
  const std::vector<std::int64_t>& ranks = group.ranks;
  if (ranks.empty() || std::ranges::min(ranks) < 0) return outline;
  outline.first_ranks.assign(ranks.begin(), ranks.begin() + std::min<std::ptrdiff_t>(std::ssize(ranks), 2));
  if (const auto own = std::ranges::find(ranks, rank); own != ranks.end())
    outline.place = static_cast<std::uint32_t>(own - ranks.begin());
  outline.listed = static_cast<std::uint32_t>(ranks.size());
  outline.are_neighbours = std::ranges::max(ranks) - std::ranges::min(ranks) < std::ssize(ranks);
  return outline;
}

class CallTypes {
 public:
  CallTypes(const Trace& trace, std::vector<CallType>& types) : trace_(trace), types_(types) {}

  std::uint32_t of(const Collective& one) {
    const CollectiveCall& call = one.call;
    const auto group = call.group ? std::optional(index_of(*call.group)) : std::nullopt;
    const DeviceOp* const op = one.op ? &trace_.ops[*one.op] : nullptr;
    const std::uint32_t stream = op != nullptr ? index_of(StreamId{op->stream}) : 0;
    // Ascend numbers each call in its name. With a group, the kernel's name is not needed.
    const auto kernel = op != nullptr && !group ? std::optional(op->name) : std::nullopt;
    const auto peer = peer_of_call(trace_, call);
    const auto [entry, is_new] =
        known_.try_emplace({call.kind, op == nullptr, kernel, stream, group, call.group_size, peer},
                           static_cast<std::uint32_t>(types_.size()));
    if (is_new) {
      types_.push_back({call.kind, kernel ? trace_.names[*kernel] : "",
                        op != nullptr ? trace_.streams[op->stream].name : "", op == nullptr, group,
                        call.group_size, 0, peer});
    }
    std::int64_t& least = types_[entry->second].least_group_size;
    least = std::max({least, call.group_size.value_or(0), call.least_group_size.value_or(0)});
    return entry->second;
  }

 private:
  using Index = std::optional<std::uint32_t>;
  using Number = std::optional<std::int64_t>;

  const Trace& trace_;
  std::vector<CallType>& types_;
  std::map<std::tuple<CollectiveKind, bool, Index, std::uint32_t, Index, Number, Number>, std::uint32_t>
      known_;
};

// By device.
std::map<std::int64_t, std::vector<CollectiveId>> collectives_of(const Trace& trace, std::int64_t process) {
  const auto first_stream = std::ranges::find(trace.streams, process, &DeviceStream::process);
  const std::int64_t first_device = first_stream == trace.streams.end() ? 0 : first_stream->device;
  std::map<std::int64_t, std::vector<CollectiveId>> by_device;
  for (const CollectiveId id : trace.collectives.ids()) {
    const Collective& one = trace.collectives[id];
    if (one.op) {
      const DeviceStream& stream = trace.streams[trace.ops[*one.op].stream];
      if (stream.process == process) by_device[stream.device].push_back(id);
    } else if (trace.threads[*one.thread].process == process) {
      by_device[first_device].push_back(id);
    }
  }
  return by_device;
}

ScratchVector<RecordedCall> calls_on(const Trace& trace, const std::vector<CollectiveId>& ids,
                                     const Activity& activity, const HostClock& host, CallTypes& types) {
  ScratchVector<RecordedCall> calls;
  calls.reserve(ids.size());
  Nanos device_claimed = -kLatestTime;
  Nanos host_claimed = -kLatestTime;
  for (const CollectiveId id : ids) {
    const Collective& one = trace.collectives[id];
    Nanos& claimed = one.op ? device_claimed : host_claimed;
    const Interval own = one.time.clipped_to({claimed, kLatestTime});
    claimed = std::max(claimed, one.time.end);
    calls.push_back({.time = one.time,
                     .work_before = work_within(activity, {-kLatestTime, one.time.start}),
                     .host_before = host.at_launch(id),
                     .hidden = work_within(activity, one.time),
                     .exposed = one.op ? activity.exposed_comm.length_within(own)
                                       : own.length() - activity.figures_within(own).busy,
                     .bytes = bytes_of_call(one.call),
                     .transit = one.call.transit.value_or(RecordedCall::kAbsent),
                     .id = shared_id_of(one.call),
                     .type = types.of(one),
                     .collective = index_of(id)});
  }
  return calls;
}

using SendStart = std::pair<Nanos, CollectiveKind>;

// `sends` are the process's sends and receives, by start.
void note_sends(const std::vector<SendStart>& sends, const Activity& activity, Span& span) {
  const auto first = std::ranges::lower_bound(sends, span.time.start, {}, &SendStart::first);
  span.sends = static_cast<std::uint64_t>(
      std::ranges::lower_bound(sends, span.time.end, {}, &SendStart::first) - first);
  if (span.sends == 0) return;
  span.first_send = first->second;
  span.work_before_sends = activity.compute.length_within({span.own_time().start, first->first});
}

}  // namespace

// NCCL and HCCL record only each rank's share of an all-gather or reduce-scatter.
std::int64_t bytes_of_call(const CollectiveCall& call) {
  const auto share = call.kind == CollectiveKind::AllGather && !call.output_bytes      ? call.input_bytes
                     : call.kind == CollectiveKind::ReduceScatter && !call.input_bytes ? call.output_bytes
                                                                                       : std::nullopt;
  if (!share) return std::max(call.input_bytes, call.output_bytes).value_or(RecordedCall::kAbsent);
  std::int64_t whole = 0;
  const bool is_known = call.group_size && !__builtin_mul_overflow(*share, *call.group_size, &whole);
  return is_known ? whole : RecordedCall::kAbsent;
}

std::optional<std::int64_t> peer_of_call(const Trace& trace, const CollectiveCall& call) {
  if (!is_point_to_point(call.kind)) return std::nullopt;
  if (call.peer || !call.peer_in_group || !call.group) return call.peer;
  const std::vector<std::int64_t>& ranks = trace.groups[*call.group].ranks;
  if (*call.peer_in_group < 0 || *call.peer_in_group >= std::ssize(ranks)) return std::nullopt;
  return ranks[static_cast<std::size_t>(*call.peer_in_group)];
}

void record_calls(const Trace& trace, std::int64_t process, const Activity& activity,
                  std::span<const GlooCall> gloo, std::span<Span> spans, CaptureCalls& calls) {
  Extent job = trace.job_extent;
  for (const Span& span : spans) job.add(span.in_job);
  const HostClock host(trace, process, activity, gloo, job.interval().start);
  if (calls.groups.empty()) {
    for (const ProcessGroup& group : trace.groups)
      calls.groups.push_back(outline_of(group, trace.origin.rank));
  }

  CallTypes types(trace, calls.types);
  std::vector<SendStart> sends;
  for (const auto& entry : collectives_of(trace, process)) {
    const auto is_own = [&](const DeviceStream& stream) {
      return stream.process == process && stream.device == entry.first;
    };
    const bool is_only_device = std::ranges::all_of(trace.streams, [&](const DeviceStream& stream) {
      return stream.process != process || is_own(stream);
    });
    calls.devices.push_back(
        {spans.front().process, entry.first, job.interval().start,
         calls_on(trace, entry.second, is_only_device ? activity : activity_of(trace, is_own), host, types)});
    for (const RecordedCall& call : calls.devices.back().calls) {
      const CallType& type = calls.types[call.type];
      if (is_point_to_point(type.kind) && !type.on_host) sends.emplace_back(call.time.start, type.kind);
    }
  }
  std::ranges::sort(sends);
  Nanos previous_end = 0;
  for (Span& span : spans) {
    const Interval time = host.of(span);
    span.host_time = time.length();
    span.host_time_before = std::max<Nanos>(time.start - previous_end, 0);
    previous_end = std::max(previous_end, time.end);
    note_sends(sends, activity, span);
  }
}

}  // namespace rlinsight
