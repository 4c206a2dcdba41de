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
  PathWalker(const DiagnosisContext& context, const RunGraph& run) : timeline_(context.timeline), run_(run) {}

  void start_at_end_of(const RunStep& step) {
    part_ = &run_.parts[std::ranges::max(step.closers, {},
                                         [&](std::uint32_t part) { return run_.parts[part].finish; })];
    node_ = part_->finished;
    owed_ = 0;
    found_.reset();
    const Nanos margin = step.time.end - part_->finish;
    add(time_at(node_) + margin, all_of_class(PathClass::BetweenStages, margin));
  }

  // The legs of so much time before where it stands, in their order.
  std::vector<PathLeg> go_back_by(Nanos length) {
    std::vector<PathLeg> legs;
    while (length > 0) {
      if (!found_ && go_back()) continue;
      if (!found_) add(time_at(node_), all_of_class(PathClass::BetweenStages, length + owed_));
      const PathLeg leg = take(length);
      length -= leg.time.length();
      if (legs.empty() || !goes_on(leg, legs.back())) {
        legs.push_back(leg);
      } else {
        legs.back().time.start -= leg.time.length();
        legs.back().split += leg.split;
      }
    }
    std::ranges::reverse(legs);
    return legs;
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
      const bool is_waiting = waits_for_workers(timeline_, *part_);
      const std::uint32_t classes =
          is_waiting ? static_cast<std::uint32_t>(PathClass::Unknown) : flow.classes[own];
      add(time_at(node_),
          classes < kPathClasses ? all_of_class(static_cast<PathClass>(classes), time)
                                 : shared_out(flow.mixes[classes - kPathClasses], time),
          {.lacks_ranks = is_waiting});
      move_to(from);
      return true;
    }
    const std::uint32_t index = run_.join_of[run_.section_at(*part_, node_)];
    if (index == kNone) return false;
    const Join& join = run_.joins[index];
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
    move_to(run_.outlet_of(run_.inputs_of(join).front().section));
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
    move_to(run_.outlet_of(run_.inputs_of(source).front().section));
  }

  // Time that runs backwards, as rounded times can make it, is taken off what comes before.
  void add(Nanos end, PathSplit split, PathLeg leg = {}) {
    const Nanos whole = split.whole();
    const Nanos time = whole - owed_;
    owed_ = std::max<Nanos>(-time, 0);
    if (time <= 0) return;
    leg.time = {end - time, end};
    leg.worker = part_->worker;
    leg.split = time == whole ? split : shared_out(split.times, time);
    leg.kind = kind_of(leg.split);
    if (leg.kind != LegKind::BetweenStages && part_->span != nullptr) leg.stage = part_->span->stage;
    found_ = leg;
  }

  // The end of the leg that was found last.
  PathLeg take(Nanos most) {
    PathLeg leg = found_.value_or(PathLeg());
    found_.reset();
    if (leg.time.length() <= most) return leg;
    PathLeg& rest = found_.emplace(leg);
    rest.time.end = leg.time.start = leg.time.end - most;
    rest.split = shared_out(leg.split.times, rest.time.length());
    leg.split = shared_out(leg.split.times, most);
    return leg;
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
  Nanos owed_ = 0;
  const Part* part_ = nullptr;
  std::uint32_t node_ = 0;
  std::optional<PathLeg> found_;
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

}  // namespace

std::vector<StepPath> critical_paths(const DiagnosisContext& context, const RunGraph& run) {
  const bool any_skew = std::ranges::any_of(context.clock_offsets, [](Nanos offset) { return offset != 0; });
  std::vector<StepPath> paths(run.steps.size());
  PathWalker walker(context, run);
  for (std::size_t index = paths.size(); index-- > 0;) {
    const RunStep& step = run.steps[index];
    // Where rollout runs beside training, what ends a step need not be what the next one waits for.
    const Nanos gap = index + 1 < paths.size() ? run.steps[index + 1].time.start - step.time.end : -1;
    if (run.pace && gap >= 0 && gap <= step.time.length() / 20) {
      walker.go_back_by(gap);
    } else {
      walker.start_at_end_of(step);
    }
    const Nanos wall = context.timeline.steps[step.index].time.length();
    const Nanos length = any_skew || run.has_endless_rollout ? step.time.length() : wall;
    std::vector<PathLeg> legs = walker.go_back_by(length);
    PathTotals totals = totals_of(legs);
    paths[index] = {step.index, std::move(legs), std::move(totals), any_skew ? wall - length : 0};
  }
  return paths;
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
