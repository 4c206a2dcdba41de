#include "wait_causes.h"

#include <algorithm>
#include <utility>

#include "thread_stack.h"

namespace rlinsight::idle {
namespace {

// An eager operator takes tens of microseconds to launch, and Triton's or a traced one a few hundred.
constexpr Nanos kSmallLaunch = 500 * kMicrosecond;
// Within such a wait, a function of this length that launches nothing is no part of the launch.
constexpr Nanos kShortestDetour = 200 * kMicrosecond;
// After a synchronisation, a longer wait is due to what the host does next.
constexpr Nanos kLongestRefill = kMillisecond;
// How far apart a device's last op and the synchronisation that waits for it may be recorded.
constexpr Nanos kSyncSlack = 50 * kMicrosecond;

bool starts_call_within(const Trace& trace, ThreadId thread, Interval time) {
  const auto next = std::ranges::upper_bound(
      trace.host_ops, std::pair(thread, time.start), {},
      [](const HostOp& op) { return std::pair(ThreadId{op.thread}, op.time.start); });
  return next != trace.host_ops.end() && next->thread == thread && next->time.start < time.end;
}

// "aten::item in compute_loss (loss.py:12)", or as much of that as was recorded.
std::string caller_of(Stack stack, Frames& frames) {
  const Frame* function = nullptr;
  const Frame* op = nullptr;
  for (const HostCall& call : stack.first(stack.size() - 1)) {
    if (op != nullptr || call.time.end <= stack.back().time.start) continue;
    const Frame& frame = frames.of(call);
    if (frame.role == Role::Telling) function = &frame;
    if (frame.role == Role::Whole) op = &frame;
  }
  if (op != nullptr && function != nullptr) return op->name + " in " + function->name;
  if (op != nullptr) return op->name;
  return function != nullptr ? function->name : "";
}

class PieceMaker {
 public:
  PieceMaker(Host& host, const ProcessHost& process, const std::vector<Nanos>& cuts)
      : host_(host), trace_(host.trace()), process_(process), cuts_(cuts), requests_(trace_) {}

  void add(const DeviceGap& gap, bool is_last) {
    const Interval wait = is_last ? gap.time : gap.host_wait(trace_);
    if (wait.length() <= 0 || (is_last && !gap.previous_launch)) return;
    const Nanos previous =
        gap.previous_launch ? trace_.host_ops[*gap.previous_launch].time.start : -kLatestTime;
    const bool is_small = !is_last && wait.end < previous + kSmallLaunch;
    if (is_small && !is_near_notable(wait) && !(host_.has_python() && wait.length() > kShortestDetour))
      return;

    wait_ = {wait, is_small ? Host::kSmallLaunches : Host::kUnknown, !is_small};
    // Unless the device was behind the host, a synchronisation had no queue to empty.
    wait_.may_be_refill = gap.previous_launch && !is_last && wait.length() <= kLongestRefill &&
                          wait.start - previous >= wait.length() / 2;
    for (const ThreadShare& share : shares_of(gap, wait)) {
      Interval rest = share.time.clipped_to(wait);
      for (auto cut = std::ranges::upper_bound(cuts_, rest.start); rest.start < rest.end;) {
        const Nanos end = cut == cuts_.end() ? rest.end : std::min(*cut++, rest.end);
        explain({rest.start, end}, share.thread);
        rest.start = end;
      }
    }
  }

  std::vector<Piece> take() { return std::move(pieces_); }

 private:
  struct Wait {
    Interval time;
    CauseId otherwise{};  // of the moments that no call claims
    bool names_functions = false;
    bool may_be_refill = false;
  };

  struct Claim {
    Interval time;
    CauseId cause{};
    bool is_notable = false;
  };

  bool is_near_notable(Interval wait) {
    const std::vector<Interval>& parts = process_.notable.parts();
    while (next_notable_ < parts.size() && parts[next_notable_].end <= wait.start - kSyncSlack)
      ++next_notable_;
    return next_notable_ < parts.size() && parts[next_notable_].start < wait.end;
  }

  std::vector<ThreadShare> shares_of(const DeviceGap& gap, Interval wait) {
    OptionalId<ThreadId> previous;
    if (gap.previous_launch) previous = ThreadId{requests_.of(*gap.previous_launch).thread};
    if (!gap.launch) return process_.hand_over.shares_of({wait, *previous});
    // The two calls differ where torch_npu launches from its queue.
    const HostOp& request = requests_.of(*gap.launch);
    const Nanos requested = std::clamp(request.time.start, wait.start, wait.end);
    // With the first moment of the call, which may be all that its thread recorded.
    std::vector<ThreadShare> shares =
        process_.hand_over.shares_of({{wait.start, requested + 1}, request.thread, previous});
    for (ThreadShare& share : shares) share.time = share.time.clipped_to({wait.start, requested});
    shares.push_back({trace_.host_ops[*gap.launch].thread, {requested, wait.end}});
    return shares;
  }

  void explain(Interval part, ThreadId thread) {
    collect_claims(part, thread);
    std::vector<const Claim*>& open = open_claims_;
    open.clear();
    Nanos now = part.start;
    const auto fill_until = [&](Nanos end) {
      while (now < end) {
        while (!open.empty() && open.back()->time.end <= now) open.pop_back();
        const Nanos next = open.empty() ? end : std::min(end, open.back()->time.end);
        add_with_other_threads({{now, next}, open.empty() ? wait_.otherwise : open.back()->cause, thread});
        now = next;
      }
    };
    for (const Claim& claim : claims_) {
      const bool is_detour = host_.causes()[claim.cause].activity == HostActivity::Function &&
                             claim.time.length() >= kShortestDetour && claim.time.end < wait_.time.end;
      if (!claim.is_notable && !wait_.names_functions && !is_detour) continue;
      fill_until(claim.time.start);
      open.push_back(&claim);
    }
    fill_until(part.end);
  }

  // By start. Where two overlap, the later is the inner one, and wins. A call with under a quarter of the
  // time leaves it to its caller, if that has a claim.
  void collect_claims(Interval part, ThreadId thread) {
    claims_.clear();
    Nanos notable_until = -kLatestTime;
    Nanos whole_until = -kLatestTime;
    Nanos telling_until = -kLatestTime;
    ThreadStack& calls = stacks_.try_emplace(thread, host_.calls()[thread]).first->second;
    calls.walk({part.start - kSyncSlack, part.end}, [&](Stack stack) {
      const HostCall& call = stack.back();
      const Frame& frame = host_.frames().of(call);
      if (frame.role < Role::Telling || call.time.start < notable_until) return;
      const Interval time = call.time.clipped_to(part);
      if (frame.role == Role::Notable) {
        notable_until = call.time.end;
        claim_notable(stack, frame, time);
      } else if (call.time.start >= telling_until ||
                 (call.time.start >= whole_until && time.length() >= part.length() / 4)) {
        telling_until = std::max(telling_until, call.time.end);
        if (frame.role == Role::Whole) whole_until = call.time.end;
        claims_.push_back({time, host_.cause_named_as(call)});
      }
    });
  }

  void claim_notable(Stack stack, const Frame& frame, Interval time) {
    const CauseId cause =
        host_.cause(frame.activity, frame.names_caller ? caller_of(stack, host_.frames()) : frame.name);
    claims_.push_back({time, cause, true});
    // It emptied the queue, so the device waits until the host has launched again.
    if (frame.activity == HostActivity::Synchronisation && wait_.may_be_refill &&
        stack.back().time.start <= wait_.time.start + kSyncSlack)
      wait_ = {wait_.time, cause};
  }

  // A garbage collection stops every thread that runs Python.
  void add_with_other_threads(Piece piece) {
    if (host_.causes()[piece.cause].activity != HostActivity::GarbageCollection) {
      for (const Interval collection : process_.garbage_collection.parts_within(piece.time)) {
        const Interval time = collection.clipped_to(piece.time);
        add_with_gloo({{piece.time.start, time.start}, piece.cause, piece.thread});
        keep({time, host_.cause(HostActivity::GarbageCollection, ""), piece.thread});
        piece.time.start = time.end;
      }
    }
    add_with_gloo(piece);
  }

  // gloo works on threads of its own. Its caller is waiting if it starts nothing until the work is done.
  void add_with_gloo(Piece piece) {
    const HostActivity activity = host_.causes()[piece.cause].activity;
    if (activity == HostActivity::Unknown || activity == HostActivity::Function) {
      for (const Interval collective : process_.gloo.parts_within(piece.time)) {
        const Interval time = collective.clipped_to(piece.time);
        const Interval second_half{time.start + time.length() / 2, collective.end - kSyncSlack};
        if (time.length() <= 0 || starts_call_within(trace_, piece.thread, second_half)) continue;
        const std::string caller = host_.causes()[piece.cause].name;
        keep({{piece.time.start, time.start}, piece.cause, piece.thread});
        keep({time, host_.cause(HostActivity::HostCollective, caller), piece.thread});
        piece.time.start = time.end;
      }
    }
    keep(piece);
  }

  void keep(const Piece& piece) {
    if (piece.time.length() > 0) pieces_.push_back(piece);
  }

  Host& host_;
  const Trace& trace_;
  const ProcessHost& process_;
  const std::vector<Nanos>& cuts_;
  RequestingCalls requests_;
  std::map<ThreadId, ThreadStack> stacks_;
  std::size_t next_notable_ = 0;
  Wait wait_;
  std::vector<Claim> claims_;
  std::vector<const Claim*> open_claims_;
  std::vector<Piece> pieces_;
};

}  // namespace

Host::Host(const Trace& trace, const StageTable& stages) : trace_(trace), frames_(trace, stages) {
  ThreadCalls annotations = annotations_of(trace);
  calls_.reserve(annotations.size());
  for (const ThreadId id : annotations.ids())
    has_python_ |=
        calls_.emplace_back(trace, id, std::exchange(annotations[id], std::vector<HostCall>())).has_python();
  cause(HostActivity::SmallLaunches, "");
  cause(HostActivity::Unknown, "");
}

CauseId Host::cause(HostActivity activity, const std::string& name) {
  const auto [entry, is_new] = ids_.try_emplace({activity, name}, causes_.next_id());
  if (is_new) causes_.push_back({activity, name});
  return entry->second;
}

CauseId Host::cause_named_as(const HostCall& call) {
  return named_as_calls_.get(call.name,
                             [&] { return cause(frames_.of(call).activity, frames_.of(call).name); });
}

ProcessHost::ProcessHost(Host& host, std::int64_t process) {
  std::vector<Interval> all;
  std::vector<Interval> collections;
  std::vector<Interval> collectives;
  for (const ThreadId thread : host.calls().ids()) {
    if (host.trace().threads[thread].process != process) continue;
    ThreadWorkFinder work(host.trace());
    host.calls()[thread].for_each([&](const HostCall& call) {
      work.add(call);
      const Frame& frame = host.frames().of(call);
      if (frame.role != Role::Notable) return;
      all.push_back(call.time);
      if (frame.activity == HostActivity::GarbageCollection) collections.push_back(call.time);
      if (frame.activity == HostActivity::HostCollective) collectives.push_back(call.time);
    });
    hand_over.add_thread(thread, work.take());
  }
  notable = IntervalSet(std::move(all));
  garbage_collection = IntervalSet(std::move(collections));
  gloo = IntervalSet(std::move(collectives));
}

std::vector<Piece> pieces_of(Host& host, const ProcessHost& process, std::span<const DeviceGap> gaps,
                             const std::vector<Nanos>& cuts) {
  PieceMaker maker(host, process, cuts);
  for (const DeviceGap& gap : gaps) maker.add(gap, &gap == &gaps.back());
  return maker.take();
}

}  // namespace rlinsight::idle
