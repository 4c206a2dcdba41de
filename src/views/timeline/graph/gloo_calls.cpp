#include "gloo_calls.h"

#include <algorithm>
#include <set>

namespace rlinsight {
namespace {

// A wait for gloo is not recorded. It shows as a time in which the job's threads start and end no operator.
class JobThreads {
 public:
  JobThreads(const Trace& trace, std::int64_t process, const std::set<ThreadId>& gloo) {
    std::vector<Interval> computing;
    for (const HostOpId id : trace.host_ops.ids()) {
      const HostOp& op = trace.host_ops[id];
      if (op.kind == HostOpKind::Python || gloo.contains(op.thread) ||
          trace.threads[op.thread].process != process)
        continue;
      moments_.insert(moments_.end(), {op.time.start, op.time.end});
      const HostOpId next{index_of(id) + 1};
      const bool is_leaf = !trace.parents.has(next) || trace.parents[next] != OptionalId(id);
      if (is_leaf && trace.names[op.name].starts_with("aten::")) computing.push_back(op.time);
      if (trace.names[op.name].starts_with("c10d::")) issues_.push_back(op.time.start);
    }
    std::ranges::sort(moments_);
    std::ranges::sort(issues_);
    computing_ = IntervalSet(std::move(computing));
  }

  [[nodiscard]] const std::vector<Nanos>& issues() const { return issues_; }

  // The job can go on a little before gloo's thread closes the call's range.
  [[nodiscard]] std::optional<Interval> wait_for(Interval call) const {
    constexpr Nanos kShortestWait = 100 * kMicrosecond;
    constexpr Nanos kLongestReaction = 5 * kMillisecond;
    Interval longest;
    Nanos resumed = 0;
    auto next = std::ranges::lower_bound(moments_, call.end - std::min(call.length() / 4, kMillisecond));
    for (Nanos end = -kLatestTime; end < call.end; next += next == moments_.end() ? 0 : 1) {
      end = next == moments_.end() ? kLatestTime : *next;
      const Interval silence =
          Interval{next == moments_.begin() ? call.start : *std::prev(next), end}.clipped_to(call);
      if (silence.length() <= longest.length() || computing_.contains(silence.start)) continue;
      longest = silence;
      resumed = end;
    }
    // A silence that neither begins with the call nor ends with it is the job's own.
    const bool is_for_call =
        longest.start - call.start <= kMillisecond || resumed - call.end <= kLongestReaction;
    const bool waits = is_for_call && longest.length() > std::min(kShortestWait, call.length() / 2);
    return waits ? std::optional(longest) : std::nullopt;
  }

 private:
  std::vector<Nanos> moments_;
  std::vector<Nanos> issues_;
  IntervalSet computing_;
};

}  // namespace

std::vector<GlooCall> gloo_calls_of(const Trace& trace, std::int64_t process) {
  std::vector<GlooCall> calls;
  std::set<ThreadId> gloo;
  for (const CollectiveId id : trace.collectives.ids()) {
    const Collective& call = trace.collectives[id];
    if (call.op || trace.threads[*call.thread].process != process) continue;
    gloo.insert(*call.thread);
    calls.push_back({id, call.time.start});
  }
  if (calls.empty()) return calls;
  const JobThreads job(trace, process, gloo);
  for (GlooCall& call : calls) call.wait = job.wait_for(trace.collectives[call.id].time);
  // A call starts late if gloo's threads are all busy. Only their order ties it to its operator.
  if (std::ranges::equal(job.issues(), calls, std::less_equal(), {}, &GlooCall::issued)) {
    for (std::size_t i = 0; i < calls.size(); ++i) calls[i].issued = job.issues()[i];
  }
  return calls;
}

}  // namespace rlinsight
