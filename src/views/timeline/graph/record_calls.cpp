#include "record_calls.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "rlinsight/base/interval_cursor.h"
#include "rlinsight/base/large_vector.h"
#include "rlinsight/trace/launches.h"

namespace rlinsight {
namespace {

// Shorter pauses are those between the launches of a host that is merely not ahead.
constexpr Nanos kLongPause = kMillisecond;

struct ActivityCursor {
  explicit ActivityCursor(const Activity& activity)
      : compute(activity.compute), exposed_comm(activity.exposed_comm), exposed_copy(activity.exposed_copy) {}

  Nanos work_before(Nanos moment) {
    return compute.length_before(moment) + exposed_copy.length_before(moment);
  }
  Nanos work_within(Interval time) { return compute.length_within(time) + exposed_copy.length_within(time); }
  Nanos busy_within(Interval time) { return work_within(time) + exposed_comm.length_within(time); }

  IntervalCursor compute;
  IntervalCursor exposed_comm;
  IntervalCursor exposed_copy;
};

IntervalSet time_blocked(const Trace& trace, std::int64_t process, const ProcessWork& work) {
  std::vector<Interval> blocked;
  ActivityCursor device(work.activity());
  for (const DeviceOpId op : work.requests().launchers.empty() ? IdRange<DeviceOpId>() : trace.ops.ids()) {
    if (!trace.launches[op] || trace.streams[trace.ops[op].stream].process != process) continue;
    // A launch blocks while the device's queue is full.
    const Interval launch = launch_of(trace, op)->time;
    if (launch.length() > kLongestFreeLaunch && device.busy_within(launch) > launch.length() / 2)
      append_to_large(blocked, launch);
  }
  const auto launches = std::ssize(blocked);
  for (const GlooCall& call : work.gloo_calls()) {
    if (call.wait) append_to_large(blocked, *call.wait);
  }
  for (const HostWait& wait : trace.host_waits) {
    const HostOp& call = trace.host_ops[wait.call];
    if (work.requests().launchers.contains(call.thread)) append_to_large(blocked, call.time);
  }
  // The launches are many, and as a rule in order.
  const auto others = blocked.begin() + launches;
  if (!std::is_sorted(blocked.begin(), others)) std::sort(blocked.begin(), others);
  std::sort(others, blocked.end());
  std::ranges::inplace_merge(blocked, others);
  return IntervalSet(std::move(blocked));
}

IntervalSet long_pauses(const Activity& activity, Nanos start) {
  std::vector<Interval> pauses;
  Nanos end = start;
  for (const Interval burst : activity.bursts_within(activity.window.interval(), kLongPause)) {
    if (burst.start - end >= kLongPause) pauses.push_back({end, burst.start});
    end = burst.end;
  }
  return IntervalSet(std::move(pauses));
}

// Reads RecordedCall::host_before.
class HostClock {
 public:
  HostClock(const Trace& trace, std::int64_t process, const ProcessWork& work, Nanos start)
      : trace_(trace),
        start_(start),
        knows_launches_(!work.requests().launchers.empty() || work.activity().window.empty()),
        times_(knows_launches_
                   ? time_blocked(trace, process, work)
                   : long_pauses(work.activity(), start).without(time_blocked(trace, process, work))) {
    for (const GlooCall& call : work.gloo_calls()) issued_.emplace(call.id, call.issued);
  }

  Nanos at(Nanos moment) {
    const Nanos before = cursor_.length_before(moment);
    return knows_launches_ ? moment - start_ - before : before;
  }

  Nanos at_launch(CollectiveId id) {
    const Collective& call = trace_.collectives[id];
    if (!call.op) return at(issued_.at(id));
    const HostOp* const launch = knows_launches_ ? launch_of(trace_, *call.op) : nullptr;
    return at(launch != nullptr ? launch->time.start : call.time.start);
  }

  // The span's start and end on this clock.
  Interval of(const Span& span) {
    const Interval time = (knows_launches_ ? span.on_host : span.time).clipped_to({start_, kLatestTime});
    return {at(time.start), at(time.end)};
  }

 private:
  const Trace& trace_;
  Nanos start_;
  bool knows_launches_;
  IntervalSet times_;  // in which it stands still; without launches, in which it runs
  IntervalCursor cursor_{times_};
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
  const RankList& ranks = group.ranks;
  if (ranks.empty()) return outline;
  const auto [lowest, highest] = ranks.bounds();
  if (lowest < 0) return outline;
  std::ranges::copy(ranks.all() | std::views::take(2), std::back_inserter(outline.first_ranks));
  if (const auto place = rank ? ranks.place_of(*rank) : std::nullopt)
    outline.place = static_cast<std::uint32_t>(*place);
  outline.listed = static_cast<std::uint32_t>(ranks.size());
  outline.are_neighbours = highest - lowest < ranks.size();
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
                                     const Activity& activity, HostClock& host, CallTypes& types) {
  ScratchVector<RecordedCall> calls;
  calls.reserve(ids.size());
  ActivityCursor device(activity);
  Nanos device_claimed = -kLatestTime;
  Nanos host_claimed = -kLatestTime;
  for (const CollectiveId id : ids) {
    const Collective& one = trace.collectives[id];
    Nanos& claimed = one.op ? device_claimed : host_claimed;
    const Interval own = one.time.clipped_to({claimed, kLatestTime});
    claimed = std::max(claimed, one.time.end);
    calls.push_back(
        {.time = one.time,
         .work_before = device.work_before(one.time.start),
         .host_before = host.at_launch(id),
         .hidden = device.work_within(one.time),
         .exposed = one.op ? device.exposed_comm.length_within(own) : own.length() - device.busy_within(own),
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
  const RankList& ranks = trace.groups[*call.group].ranks;
  if (*call.peer_in_group < 0 || *call.peer_in_group >= ranks.size()) return std::nullopt;
  return ranks[*call.peer_in_group];
}

void record_calls(const Trace& trace, std::int64_t process, const ProcessWork& work, std::span<Span> spans,
                  CaptureCalls& calls) {
  const Activity& activity = work.activity();
  Extent job = trace.job_extent;
  for (const Span& span : spans) job.add(span.in_job);
  HostClock host(trace, process, work, job.interval().start);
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
