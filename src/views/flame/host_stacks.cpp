#include "host_stacks.h"

#include <algorithm>
#include <map>
#include <queue>
#include <span>
#include <unordered_map>

#include "rlinsight/trace/activity.h"
#include "rlinsight/trace/spans.h"
#include "stack_profile.h"

namespace rlinsight {
namespace host_stacks {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

struct Call {
  Interval time;
  NameId name = 0;
  HostFrameKind kind = HostFrameKind::Operator;
};

HostFrameKind frame_kind(HostOpKind kind) {
  if (kind == HostOpKind::Python) return HostFrameKind::Python;
  return kind == HostOpKind::Runtime ? HostFrameKind::Runtime : HostFrameKind::Operator;
}

bool starts_outside(const Call& one, const Call& other) {
  return one.time.start != other.time.start ? one.time.start < other.time.start
                                            : one.time.end > other.time.end;
}

// By thread, with callers before the calls that they make. A range encloses an op with the same times.
IdTable<ThreadId, std::vector<Call>> calls_of(const Trace& trace) {
  std::map<std::pair<std::int64_t, std::int64_t>, ThreadId> ids;
  for (const ThreadId id : trace.threads.ids())
    ids[{trace.threads[id].process, trace.threads[id].thread}] = id;

  IdTable<ThreadId, std::vector<Call>> calls(trace.threads.size());
  for (const HostRange& range : trace.ranges) {
    if (const auto thread = ids.find({range.process, range.thread}); thread != ids.end())
      calls[thread->second].push_back({range.time, range.name, HostFrameKind::Annotation});
  }
  for (const ThreadId id : calls.ids()) {
    const auto ops =
        std::ranges::equal_range(trace.host_ops, id, {}, [](const HostOp& op) { return op.thread; });
    std::vector<Call>& of_thread = calls[id];
    const auto ranges = std::ssize(of_thread);
    of_thread.reserve(of_thread.size() + ops.size());
    for (const HostOp& op : ops) of_thread.push_back({op.time, op.name, frame_kind(op.kind)});
    std::ranges::inplace_merge(of_thread, of_thread.begin() + ranges, starts_outside);
  }
  return calls;
}

struct RoleSpan {
  Interval time;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::uint32_t role = 0;
};

// By start. Fills `roles`.
std::vector<RoleSpan> role_spans(const Trace& trace, const StageTable& stages,
                                 std::vector<std::string>& roles) {
  roles = {trace.role};
  std::map<NameId, std::uint32_t> numbers;
  std::vector<RoleSpan> spans;
  for (const HostRange& range : stage_ranges(trace, stages)) {
    if (range.time.length() == 0) continue;
    const auto [entry, is_new] = numbers.try_emplace(range.name, roles.size());
    if (is_new) roles.push_back(trace.names[range.name]);
    spans.push_back({range.time, range.process, range.thread, entry->second});
  }
  if (!spans.empty()) roles.front().clear();
  return spans;
}

struct RolePeriod {
  Nanos end = 0;  // it starts where the one before it ends
  std::uint32_t role = 0;
};

// Where spans overlap, the thread's own comes first, and then the one that started last.
std::vector<RolePeriod> role_periods(const std::vector<RoleSpan>& spans, const HostThread& thread) {
  std::vector<RolePeriod> periods;
  std::priority_queue<std::pair<bool, std::size_t>> open;
  Nanos now = std::numeric_limits<Nanos>::min();
  const auto advance = [&](Nanos until) {
    while (now < until) {
      while (!open.empty() && spans[open.top().second].time.end <= now) open.pop();
      const RoleSpan* const span = open.empty() ? nullptr : &spans[open.top().second];
      now = span == nullptr ? until : std::min(until, span->time.end);
      periods.push_back({now, span == nullptr ? 0 : span->role});
    }
  };
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (spans[i].process != thread.process) continue;
    advance(spans[i].time.start);
    open.emplace(spans[i].thread == thread.thread, i);
  }
  advance(kNever);
  return periods;
}

constexpr std::uint32_t kLeftOut = std::numeric_limits<std::uint32_t>::max();  // in place of a role

std::vector<RolePeriod> only_within(std::vector<RolePeriod> periods,
                                    const std::optional<IntervalSet>& times) {
  if (!times) return periods;
  std::vector<RolePeriod> kept;
  Nanos start = -kLatestTime;
  for (const RolePeriod& period : periods) {
    const Interval own{start, std::max(start, period.end)};
    for (const Interval time : times->parts_within(own))
      kept.insert(kept.end(),
                  {{time.clipped_to(own).start, kLeftOut}, {time.clipped_to(own).end, period.role}});
    start = own.end;
  }
  kept.push_back({kNever, kLeftOut});
  return kept;
}

// When devices worked. A process that did work is judged by its own, and any other by
// that of the whole capture.
class DeviceWork {
 public:
  explicit DeviceWork(const Trace& trace) : trace_(trace) {}

  [[nodiscard]] bool is_known() const { return !trace_.ops.empty() || !trace_.vendor.empty(); }

  std::span<const Interval> seen_from(std::int64_t process) {
    const auto own = [process](const DeviceStream& stream) { return stream.process == process; };
    const bool worked = std::ranges::any_of(trace_.streams, own);
    const auto [entry, is_new] = busy_.try_emplace(worked ? std::optional(process) : std::nullopt);
    if (is_new) {
      const Activity activity =
          activity_of(trace_, [&](const DeviceStream& stream) { return !worked || own(stream); });
      entry->second = activity.compute.united(activity.comm).united(activity.copy);
    }
    return entry->second.parts();
  }

 private:
  const Trace& trace_;
  std::map<std::optional<std::int64_t>, IntervalSet> busy_;
};

class FrameTable {
 public:
  explicit FrameTable(std::vector<HostFrame>& frames) : frames_(frames) {}

  std::uint32_t frame_of(std::uint32_t parent, const Call& call) {
    const auto [entry, is_new] = index_.try_emplace(pair_key(parent, call.name), frames_.size());
    if (is_new) frames_.push_back({parent, call.name, call.kind});
    return entry->second;
  }

 private:
  std::vector<HostFrame>& frames_;
  std::unordered_map<std::uint64_t, std::uint32_t> index_;
};

// Adds up one thread's self time by frame and role. Intervals must be charged in order of time.
class SelfTimes {
 public:
  SelfTimes(HostStacks& stacks, ThreadId thread, std::span<const RolePeriod> periods,
            std::span<const Interval> busy)
      : stacks_(stacks), thread_(thread), periods_(periods), busy_(busy) {}

  void charge(std::uint32_t frame, Interval time) {
    while (time.start < time.end) {
      while (periods_.front().end <= time.start) periods_ = periods_.subspan(1);
      const Interval part{time.start, std::min(time.end, periods_.front().end)};
      HostWeight& weight = weight_of(frame, periods_.front().role);
      weight.self += part.length();
      if (stacks_.has_device_data) weight.idle += part.length() - busy_within(part);
      time.start = part.end;
    }
  }

 private:
  HostWeight& weight_of(std::uint32_t frame, std::uint32_t role) {
    const auto [entry, is_new] = index_.try_emplace(pair_key(role, frame), stacks_.weights.size());
    if (is_new) stacks_.weights.push_back({frame, thread_, role});
    return stacks_.weights[entry->second];
  }

  Nanos busy_within(Interval time) {
    while (!busy_.empty() && busy_.front().end <= time.start) busy_ = busy_.subspan(1);
    Nanos busy = 0;
    for (const Interval& work : busy_) {
      if (work.start >= time.end) break;
      busy += std::min(work.end, time.end) - std::max(work.start, time.start);
    }
    return busy;
  }

  HostStacks& stacks_;
  ThreadId thread_;
  std::span<const RolePeriod> periods_;  // those that are not over yet
  std::span<const Interval> busy_;       // likewise
  std::unordered_map<std::uint64_t, std::size_t> index_;
};

// The calls that are open on one thread, in order of their start. Each moment is charged to the last.
class CallStack {
 public:
  CallStack(FrameTable& frames, SelfTimes& self_times) : frames_(frames), self_times_(self_times) {}

  // False if the call outlasts one that it starts in.
  bool enter(const Call& call) {
    advance(call.time.start);
    const Nanos callers_end = first_end();
    push(call, callers_end);
    return call.time.end <= callers_end;
  }

  void advance(Nanos until) {
    while (!open_.empty() && first_end() <= until) {
      charge(std::max(now_, first_end()));
      close_ended();
    }
    charge(until);
  }

 private:
  // Each move makes new frames, so n calls that each outlast their caller would take n * n frames without a
  // limit.
  static constexpr std::size_t kMostMovedCalls = 32;

  struct OpenCall {
    const Call* call = nullptr;
    std::uint32_t frame = 0;
    Nanos first_end = 0;  // of it and its callers
  };

  [[nodiscard]] Nanos first_end() const { return open_.empty() ? kNever : open_.back().first_end; }

  void push(const Call& call, Nanos callers_end) {
    const std::uint32_t parent = open_.empty() ? HostFrame::kNoParent : open_.back().frame;
    open_.push_back({&call, frames_.frame_of(parent, call), std::min(call.time.end, callers_end)});
  }

  void charge(Nanos until) {
    if (!open_.empty()) self_times_.charge(open_.back().frame, {now_, until});
    now_ = until;
  }

  // A call that outlasts its caller continues under the caller's caller. torch's annotations always do: they
  // start inside __enter__ and end inside __exit__.
  void close_ended() {
    moved_.clear();
    for (; first_end() <= now_ && moved_.size() < kMostMovedCalls; open_.pop_back()) {
      if (open_.back().call->time.end > now_) moved_.push_back(open_.back().call);
    }
    for (; !moved_.empty(); moved_.pop_back()) {
      // Beyond the limit an ended caller stays, until the calls above it are gone.
      push(*moved_.back(), first_end() <= now_ ? kNever : first_end());
    }
  }

  FrameTable& frames_;
  SelfTimes& self_times_;
  std::vector<OpenCall> open_;
  std::vector<const Call*> moved_;
  Nanos now_ = 0;
};

HostStacks fold(const Trace& trace, const StageTable& stages, const std::optional<IntervalSet>& only) {
  DeviceWork work(trace);
  HostStacks stacks{.has_device_data = work.is_known()};
  const std::vector<RoleSpan> spans = role_spans(trace, stages, stacks.roles);
  const auto calls = calls_of(trace);
  FrameTable frames(stacks.frames);
  for (const ThreadId id : calls.ids()) {
    const HostThread& thread = trace.threads[id];
    const std::vector<RolePeriod> periods = only_within(role_periods(spans, thread), only);
    SelfTimes self_times(stacks, id, periods, work.seen_from(thread.process));
    CallStack stack(frames, self_times);
    for (const Call& call : calls[id]) {
      if (call.time.length() > 0 && !stack.enter(call)) ++stacks.overlapping_events;
    }
    stack.advance(kNever);
  }
  std::erase_if(stacks.weights, [](const HostWeight& weight) { return weight.role == kLeftOut; });
  return stacks;
}

}  // namespace
}  // namespace host_stacks

HostStacks fold_host_stacks(const Trace& trace, const StageTable& stages,
                            const std::optional<IntervalSet>& only) {
  return host_stacks::fold(trace, stages, only);
}

}  // namespace rlinsight
