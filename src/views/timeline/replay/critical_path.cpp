#include "critical_path.h"

#include <algorithm>
#include <numeric>

namespace rlinsight::replay {
namespace {

PathSplit all_of_class(PathClass of, Nanos time) {
  PathSplit split;
  split[of] = time;
  return split;
}

// The same shares of another whole.
template <typename Shares>
PathSplit shared_out(const Shares& shares, Nanos time) {
  const auto whole = std::reduce(shares.begin(), shares.end(), __int128_t{0});
  PathSplit split;
  for (std::size_t i = 0; i < kPathClasses; ++i)
    split.times[i] = static_cast<Nanos>(__int128_t{time} * shares[i] / whole);
  *std::ranges::max_element(split.times) += time - split.whole();
  return split;
}

LegKind kind_of(const PathSplit& split) {
  if (split[PathClass::BetweenStages] > 0) return LegKind::BetweenStages;
  if (split[PathClass::Transfer] > 0) return LegKind::Transfer;
  return 2 * split[PathClass::Host] > split.whole() ? LegKind::Host : LegKind::Device;
}

class PathWalker {
 public:
  PathWalker(const DiagnosisContext& context, const RunGraph& run, Nanos length)
      : timeline_(context.timeline), run_(run), left_(length) {}

  std::vector<PathLeg> walk(std::uint32_t closer, Nanos margin) && {
    part_ = &run_.parts[closer];
    node_ = part_->finished;
    add(time_at(node_) + margin, all_of_class(PathClass::BetweenStages, margin));
    while (left_ > 0 && go_back()) {
    }
    add(time_at(node_), all_of_class(PathClass::BetweenStages, left_));
    std::ranges::reverse(legs_);
    return std::move(legs_);
  }

 private:
  [[nodiscard]] const Process& process() const { return run_.processes[part_->process]; }
  [[nodiscard]] Nanos time_at(std::uint32_t node) const { return process().time_of(node); }

  void move_to(std::uint32_t node) {
    node_ = node;
    if (node < part_->start || node > part_->finished) part_ = &run_.parts[run_.part_at(node)];
  }

  bool go_back() {
    const Flow& flow = *process().flow;
    const std::uint32_t own = node_ - process().first_node;
    if (const auto edges = flow.edges.into(own); !edges.empty()) {
      const std::uint32_t from = process().first_node + edges.front().from;
      const Nanos time = time_at(node_) - time_at(from);
      const std::uint32_t classes = flow.classes[own];
      add(time_at(node_),
          classes < kPathClasses ? all_of_class(static_cast<PathClass>(classes), time)
                                 : shared_out(flow.mixes[classes - kPathClasses], time),
          {.lacks_ranks = waits_for_workers(timeline_, *part_)});
      move_to(from);
      return true;
    }
    if (run_.join_of[node_] == kNone) return false;
    const Join& join = run_.joins[run_.join_of[node_]];
    if (join.kind == Join::Kind::Call) {
      cross_call(join);
    } else {
      cross_gap(join);
    }
    return true;
  }

  // Members end a little apart. Where their clocks agree that well, the distance goes to the transfer.
  void cross_call(const Join& join) {
    const Nanos end = time_at(node_) - process().ahead;
    move_to(run_.inputs_of(join).front().node);
    const Nanos start = time_at(node_);
    const Nanos seen = end - (start - process().ahead);
    const Nanos time =
        std::abs(seen - join.length) <= std::max(join.length / 2, 100 * kMicrosecond) ? seen : join.length;
    add(start + time, all_of_class(PathClass::Transfer, time),
        {.is_inferred = join.is_inferred, .lacks_ranks = join.lacks_ranks});
  }

  void cross_gap(const Join& join) {
    const Join& source = join.hand_over == kNone ? join : run_.joins[join.hand_over];
    const Nanos time = join.length + (join.hand_over == kNone ? 0 : source.length);
    const PathClass of = join.kind != Join::Kind::Pause ? PathClass::BetweenStages
                         : process().flow->knows_host   ? PathClass::Host
                                                        : PathClass::Unknown;
    add(time_at(node_), all_of_class(of, time), {.is_inferred = source.is_inferred});
    move_to(run_.inputs_of(source).front().node);
  }

  // Time that runs backwards, as rounded times can make it, is taken off what comes before.
  void add(Nanos end, PathSplit split, PathLeg leg = {}) {
    const Nanos whole = split.whole();
    const Nanos time = std::min(whole - owed_, left_);
    owed_ = std::max<Nanos>(owed_ - whole, 0);
    if (time <= 0) return;
    left_ -= time;
    leg.time = {end - time, end};
    leg.worker = part_->worker;
    leg.split = time == whole ? split : shared_out(split.times, time);
    leg.kind = kind_of(leg.split);
    if (leg.kind != LegKind::BetweenStages && part_->span != nullptr) leg.stage = part_->span->stage;
    if (legs_.empty() || !goes_on(leg, legs_.back())) return legs_.push_back(leg);
    legs_.back().time.start -= time;
    legs_.back().split += leg.split;
  }

  // A few microseconds of latency are no leg of their own.
  static bool goes_on(const PathLeg& leg, const PathLeg& next) {
    const auto is_local = [](const PathLeg& one) {
      return one.kind == LegKind::Device || one.kind == LegKind::Host;
    };
    if (leg.worker != next.worker || leg.stage != next.stage) return false;
    if (leg.kind == next.kind && leg.is_inferred == next.is_inferred && leg.lacks_ranks == next.lacks_ranks)
      return true;
    return leg.split[PathClass::Launch] == leg.time.length() && is_local(next);
  }

  const Timeline& timeline_;
  const RunGraph& run_;
  Nanos left_;
  Nanos owed_ = 0;
  const Part* part_ = nullptr;
  std::uint32_t node_ = 0;
  std::vector<PathLeg> legs_;  // the last first
};

PathTotals totals_of(const std::vector<PathLeg>& legs) {
  PathTotals totals;
  for (const PathLeg& leg : legs) {
    const Nanos time = leg.time.length();
    totals.length += time;
    totals.by_class += leg.split;
    totals.by_worker[leg.kind == LegKind::BetweenStages ? std::nullopt : std::optional(leg.worker)] += time;
    totals.by_stage[leg.stage] += time;
    if (leg.lacks_ranks) {
      totals.unprofiled += time;
    } else {
      totals.inferred += leg.is_inferred ? time : leg.split[PathClass::Unknown];
    }
  }
  return totals;
}

// As the report gives it, without the offsets that it has found between clocks.
Nanos length_of(const DiagnosisContext& context, const RunStep& step) {
  const bool any_skew = std::ranges::any_of(context.clock_offsets, [](Nanos offset) { return offset != 0; });
  return any_skew ? step.time.length() : context.timeline.steps[step.index].time.length();
}

}  // namespace

StepPath critical_path(const DiagnosisContext& context, const RunGraph& run, const RunStep& step) {
  const std::uint32_t closer =
      std::ranges::max(step.closers, {}, [&](std::uint32_t part) { return run.parts[part].finish; });
  const Nanos length = length_of(context, step);
  StepPath path{step.index,
                PathWalker(context, run, length).walk(closer, step.time.end - run.parts[closer].finish)};
  path.totals = totals_of(path.legs);
  path.clock_offset = context.timeline.steps[step.index].time.length() - length;
  return path;
}

void add_to(PathTotals& sum, const PathTotals& more) {
  sum.length += more.length;
  sum.by_class += more.by_class;
  for (const auto& [worker, time] : more.by_worker) sum.by_worker[worker] += time;
  for (const auto& [stage, time] : more.by_stage) sum.by_stage[stage] += time;
  sum.inferred += more.inferred;
  sum.unprofiled += more.unprofiled;
}

}  // namespace rlinsight::replay
