#include "shifts.h"

#include <algorithm>
#include <map>
#include <utility>

namespace rlinsight::replay {
namespace {

class ShiftFinder {
 public:
  ShiftFinder(const DiagnosisContext& context, RunGraph& run)
      : context_(context), timeline_(context.timeline), run_(run), shift_of_(run.parts.size(), kNone) {}

  std::vector<Shift> find() && {
    add_shifts_of_stages();
    std::vector<std::vector<std::uint32_t>> by_worker(timeline_.workers.size());
    for (std::uint32_t part = 0; part < run_.parts.size(); ++part)
      by_worker[run_.parts[part].worker].push_back(part);
    for (std::vector<std::uint32_t>& parts : by_worker) {
      std::ranges::stable_sort(parts, {}, [&](std::uint32_t part) { return run_.parts[part].time.start; });
      add_turns(parts);
    }
    std::erase_if(shifts_, [](const Shift& shift) { return shift.turns.empty(); });
    for (Shift& shift : shifts_) measure(shift);
    std::ranges::stable_sort(shifts_, {}, [](const Shift& shift) { return shift.time().start; });
    run_.is_asynchronous =
        run_side_by_side(time_of_shifts(timeline_, shifts_, true), time_of_shifts(timeline_, shifts_, false));
    find_endless_rollouts();
    return std::move(shifts_);
  }

 private:
  [[nodiscard]] bool is_drivers(std::uint32_t part) const {
    return timeline_.workers[run_.parts[part].worker].pool == Pool::Driver;
  }

  // A stage that runs several times in a step is a shift each time.
  void add_shifts_of_stages() {
    for (const StageRun& stage_run : context_.stage_runs) {
      if (timeline_.stages[stage_run.stage].name == kRolloutWait) continue;
      const std::size_t first = shifts_.size();
      for (const WorkerRun& own : stage_run.worker_runs) {
        for (std::size_t i = 0; i < own.spans.size(); ++i) {
          if (first + i == shifts_.size())
            shifts_.push_back({.span = own.spans[i], .is_rollout = stage_run.is_rollout});
          for (const std::uint32_t part : run_.of_spans[context_.index_of(*own.spans[i])])
            shift_of_[part] = static_cast<std::uint32_t>(first + i);
        }
      }
    }
  }

  // `parts` are one worker's, by start. A driver's other ranges only enclose the workers'.
  void add_turns(const std::vector<std::uint32_t>& parts) {
    std::uint32_t previous = kNone;
    std::uint32_t shift = kNone;
    bool is_outside = false;
    for (const std::uint32_t index : parts) {
      const Part& part = run_.parts[index];
      if (shift_of_[index] == kNone && is_drivers(index)) continue;
      const bool follows = previous != kNone && !is_drivers(index) &&
                           part.time.start + kMillisecond >= run_.parts[previous].time.end;
      const bool trails = follows && shift_of_[index] == kNone &&
                          (is_outside || part.time.start - run_.parts[previous].time.end < kMillisecond);
      if (trails || (follows && shift_of_[index] == shift)) {
        join_to_own(timeline_, run_, index, previous);
        shifts_[shift].turns.back().last = index;
      } else {
        is_outside = shift_of_[index] == kNone;
        shift = is_outside ? shift_after(shift, part.worker) : shift_of_[index];
        shifts_[shift].turns.push_back({index, index, follows ? previous : kNone});
      }
      previous = index;
    }
  }

  // Of the work outside any stage that follows a shift.
  std::uint32_t shift_after(std::uint32_t shift, std::uint32_t worker) {
    const auto [entry, is_new] =
        outside_.try_emplace({shift, timeline_.workers[worker].pool}, shifts_.size());
    if (is_new) shifts_.emplace_back();
    return entry->second;
  }

  void measure(Shift& shift) const {
    for (const Turn& turn : shift.turns) {
      shift.starts.add({run_.parts[turn.first].time.start, run_.parts[turn.first].time.start});
      shift.ends.add({run_.parts[turn.last].time.end, run_.parts[turn.last].time.end});
    }
  }

  // An offset between their clocks makes them overlap too, but leaves as long a gap on the other side.
  [[nodiscard]] bool run_side_by_side(const IntervalSet& rollout, const IntervalSet& training) const {
    Nanos overlap = rollout.length() - rollout.without(training).length();
    const Nanos shorter = std::min(rollout.length(), training.length());
    const Nanos longest_offset = overlap / std::max<Nanos>(std::ssize(timeline_.steps) - 1, 1) * 2;
    const IntervalSet either = rollout.united(training);
    for (std::size_t i = 1; i < either.parts().size(); ++i) {
      const Nanos gap = either.parts()[i].start - either.parts()[i - 1].end;
      if (gap <= longest_offset) overlap -= gap;
    }
    return overlap > 0 && overlap >= shorter / 4;
  }

  // Its end is that of its capture, and no hand-over.
  void find_endless_rollouts() {
    std::vector<Nanos> ends;  // of training's steps
    std::optional<std::int64_t> step;
    for (const Shift& shift : shifts_) {
      if (shift.is_rollout || !shift.step()) continue;
      if (std::exchange(step, shift.step()) != shift.step()) ends.emplace_back();
      ends.back() = shift.time().end;
    }
    std::ranges::sort(ends);
    const auto rollouts = std::ranges::count_if(shifts_, &Shift::is_rollout);
    for (Shift& shift : shifts_) {
      const auto within = std::ranges::upper_bound(ends, shift.time().end) -
                          std::ranges::upper_bound(ends, shift.time().start);
      shift.is_endless =
          shift.is_rollout && run_.is_asynchronous && within > 1 && 2 * rollouts <= std::ssize(ends);
      run_.has_endless_rollout |= shift.is_endless;
    }
  }

  const DiagnosisContext& context_;
  const Timeline& timeline_;
  RunGraph& run_;
  std::vector<Shift> shifts_;
  std::vector<std::uint32_t> shift_of_;  // by part, until the shifts are sorted
  std::map<std::pair<std::uint32_t, Pool>, std::uint32_t> outside_;
};

}  // namespace

std::vector<Shift> shifts_of(const DiagnosisContext& context, RunGraph& run) {
  return ShiftFinder(context, run).find();
}

IntervalSet time_of_shifts(const Timeline& timeline, const std::vector<Shift>& shifts, bool of_rollout) {
  std::vector<Interval> times;
  for (const Shift& shift : shifts) {
    if (shift.span != nullptr && shift.is_rollout == of_rollout &&
        timeline.stages[shift.span->stage.value_or(0)].is_known)
      times.push_back(shift.time());
  }
  return IntervalSet(std::move(times));
}

bool share_a_step(const Timeline& timeline, const Part& one, const Part& other) {
  const Span* const first = one.span;
  const Span* const second = other.span;
  if (first == nullptr || second == nullptr) return false;
  // A stage ran before and after the mini-batches that were recorded.
  return first->step == second->step && !timeline.captures[first->capture].has_some_mini_batches &&
         !timeline.captures[second->capture].has_some_mini_batches;
}

void join_to_own(const Timeline& timeline, RunGraph& run, std::uint32_t index, std::uint32_t previous) {
  const Part& part = run.parts[index];
  const bool is_pause = part.span != nullptr && part.span == run.parts[previous].span;
  run.join_of[part.first_section] =
      run.add({.kind = is_pause ? Join::Kind::Pause : Join::Kind::Lead,
               .is_within_step = share_a_step(timeline, part, run.parts[previous]),
               .part = index,
               .section = part.first_section,
               .length = part.time.start - run.parts[previous].time.end},
              std::array{JoinInput{run.parts[previous].end_section - 1}});
}

}  // namespace rlinsight::replay
