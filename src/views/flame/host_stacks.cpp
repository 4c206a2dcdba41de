#include "host_stacks.h"

#include <algorithm>
#include <map>
#include <queue>
#include <span>
#include <unordered_map>

#include "process_waits.h"
#include "stack_profile.h"

namespace rlinsight {
namespace host_stacks {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

struct RoleSpan {
  Interval time;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::uint32_t role = 0;
};

// By start. Fills `roles`.
std::vector<RoleSpan> role_spans(const Trace& trace, const std::vector<HostSpan>& recorded,
                                 std::vector<std::string>& roles) {
  roles = {trace.role};
  std::map<std::string_view, std::uint32_t> numbers;
  std::vector<RoleSpan> spans;
  for (const HostSpan& span : recorded) {
    if (span.source != SpanSource::StageRange || span.time.length() == 0) continue;
    const auto [entry, is_new] = numbers.try_emplace(span.role, roles.size());
    if (is_new) roles.push_back(span.role);
    spans.push_back({span.time, span.process, span.thread, entry->second});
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

void add_device_times(const ProcessWaits& waits, const std::vector<RolePeriod>& periods, HostStacks& stacks) {
  if (waits.recorded.length() == 0) return;
  stacks.device_times.resize(stacks.roles.size());
  Nanos start = waits.recorded.start;
  for (const RolePeriod& period : periods) {
    const Interval time{start, std::clamp(period.end, start, waits.recorded.end)};
    start = time.end;
    if (period.role == kLeftOut) continue;
    HostDeviceTime& sum = stacks.device_times[period.role];
    sum.recorded += time.length();
    for (const auto& [thread, times] : waits.by_thread) sum.waited += times.length_within(time);
  }
}

class FrameTable {
 public:
  explicit FrameTable(std::vector<HostFrame>& frames) : frames_(frames) {}

  std::uint32_t frame_of(std::uint32_t parent, const HostCall& call) {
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
            const ProcessWaits& waits)
      : stacks_(stacks), thread_(thread), periods_(periods) {
    if (const auto own = waits.by_thread.find(thread); own != waits.by_thread.end())
      idle_ = own->second.parts();
    if (waits.calls_backward && *waits.calls_backward == thread) backward_ = &waits.backward;
  }

  void charge(std::uint32_t frame, Interval time) {
    const HostFrameKind kind = stacks_.frames[frame].kind;
    const bool may_wait =
        backward_ != nullptr && (kind == HostFrameKind::Python || kind == HostFrameKind::Annotation);
    while (time.start < time.end) {
      while (periods_.front().end <= time.start) periods_ = periods_.subspan(1);
      const Interval part{time.start, std::min(time.end, periods_.front().end)};
      HostWeight& weight = weight_of(frame, periods_.front().role);
      weight.self += part.length();
      weight.idle += idle_within(part);
      if (may_wait) weight.waiting += backward_->extent_within(part).length();
      time.start = part.end;
    }
  }

 private:
  HostWeight& weight_of(std::uint32_t frame, std::uint32_t role) {
    const auto [entry, is_new] = index_.try_emplace(pair_key(role, frame), stacks_.weights.size());
    if (is_new) stacks_.weights.push_back({frame, thread_, role});
    return stacks_.weights[entry->second];
  }

  Nanos idle_within(Interval time) {
    while (!idle_.empty() && idle_.front().end <= time.start) idle_ = idle_.subspan(1);
    Nanos idle = 0;
    for (const Interval& wait : idle_) {
      if (wait.start >= time.end) break;
      idle += wait.clipped_to(time).length();
    }
    return idle;
  }

  HostStacks& stacks_;
  ThreadId thread_;
  std::span<const RolePeriod> periods_;  // those that are not over yet
  std::span<const Interval> idle_;       // likewise
  const IntervalSet* backward_ = nullptr;
  std::unordered_map<std::uint64_t, std::size_t> index_;
};

// The calls that are open on one thread, in order of their start. Each moment is charged to the last.
class CallStack {
 public:
  CallStack(FrameTable& frames, SelfTimes& self_times) : frames_(frames), self_times_(self_times) {}

  // False if the call outlasts one that it starts in. With Python's calls, every annotation does, which is no
  // fault.
  bool enter(const HostCall& call) {
    advance(call.time.start);
    const Nanos callers_end = first_end();
    const bool meets_python = call.kind == HostFrameKind::Python ||
                              (!open_.empty() && open_.back().call->kind == HostFrameKind::Python);
    push(call, callers_end);
    return call.time.end <= callers_end || meets_python;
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
    const HostCall* call = nullptr;
    std::uint32_t frame = 0;
    Nanos first_end = 0;  // of it and its callers
  };

  [[nodiscard]] Nanos first_end() const { return open_.empty() ? kNever : open_.back().first_end; }

  void push(const HostCall& call, Nanos callers_end) {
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
  std::vector<const HostCall*> moved_;
  Nanos now_ = 0;
};

// torch files the Python threads that make no call during the capture under thread 0, all of them.
bool never_woke(const HostThread& thread, const std::vector<HostCall>& calls) {
  return thread.thread == 0 && std::ranges::all_of(calls, [&](const HostCall& call) {
           return call.kind == HostFrameKind::Python && call.time.end == calls.front().time.end;
         });
}

void fold_thread(const Trace& trace, ThreadId id, const std::vector<HostCall>& calls,
                 const std::vector<RolePeriod>& periods, const ProcessWaits& waits, FrameTable& frames,
                 HostStacks& stacks) {
  const bool sleeps = trace.threads.size() > 1 && never_woke(trace.threads[id], calls);
  const auto starts_thread = [&](const HostCall& call) {
    return sleeps && trace.names[call.name].ends_with("): _bootstrap");
  };
  const std::size_t first_weight = stacks.weights.size();
  for (auto call = calls.begin(); call != calls.end();) {
    SelfTimes self_times(stacks, id, periods, waits);
    CallStack stack(frames, self_times);
    for (const auto end = std::find_if(call + 1, calls.end(), starts_thread); call != end; ++call) {
      if (call->time.length() > 0 && !stack.enter(*call)) ++stacks.overlapping_events;
    }
    stack.advance(kNever);
  }
  if (!sleeps) return;
  for (HostWeight& weight : std::span(stacks.weights).subspan(first_weight)) weight.waiting = weight.self;
}

HostStacks fold(const Trace& trace, const std::vector<HostSpan>& recorded,
                const std::optional<IntervalSet>& only) {
  HostStacks stacks;
  const std::vector<RoleSpan> spans = role_spans(trace, recorded, stacks.roles);
  ThreadCalls calls = calls_of(trace);
  for (std::vector<HostCall>& of_thread : calls)
    stacks.unclosed_calls += end_unclosed_calls(trace, of_thread);
  FrameTable frames(stacks.frames);
  std::optional<std::int64_t> process;
  ProcessWaits waits;
  for (const ThreadId id : calls.ids()) {
    const HostThread& thread = trace.threads[id];
    const std::vector<RolePeriod> periods = only_within(role_periods(spans, thread), only);
    if (process != thread.process) {
      process = thread.process;
      waits = waits_of_process(trace, calls, thread.process);
      add_device_times(waits, periods, stacks);
    }
    fold_thread(trace, id, calls[id], periods, waits, frames, stacks);
  }
  std::erase_if(stacks.weights, [](const HostWeight& weight) { return weight.role == kLeftOut; });
  return stacks;
}

}  // namespace
}  // namespace host_stacks

HostStacks fold_host_stacks(const Trace& trace, const std::vector<HostSpan>& spans,
                            const std::optional<IntervalSet>& only) {
  return host_stacks::fold(trace, spans, only);
}

}  // namespace rlinsight
