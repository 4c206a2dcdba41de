// The hand-overs between stages. A driver starts a stage once all workers have returned from those before it,
// but no profile records that, so it is inferred: where all workers of a stage start after another has
// ended everywhere, they waited for it. Otherwise each worker goes on by itself.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "run_graph.h"

namespace rlinsight::replay {
namespace {

constexpr std::size_t kRecentShifts = 64;

// A worker's parts that follow each other without a hand-over.
struct Turn {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t previous = kNone;  // its worker's part before it
};

// The turns of all workers at one stage, or between two.
struct Shift {
  std::vector<Turn> turns;
  const Span* span = nullptr;  // one of theirs
  bool is_rollout = false;
  bool is_endless = false;  // a rollout that goes on through several steps of training
  Extent starts;
  Extent ends;
  bool is_awaited = false;

  [[nodiscard]] Interval time() const { return {starts.interval().start, ends.interval().end}; }
  [[nodiscard]] std::optional<std::int64_t> step() const {
    return span != nullptr ? span->step : std::nullopt;
  }
};

class StageLinker {
 public:
  StageLinker(const DiagnosisContext& context, RunGraph& run)
      : context_(context),
        timeline_(context.timeline),
        run_(run),
        jobs_(jobs_of_workers(timeline_)),
        shift_of_(run.parts.size(), kNone) {}

  std::vector<bool> link_all() {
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
    const IntervalSet training = time_of_shifts(false);
    run_.is_asynchronous = run_side_by_side(time_of_shifts(true), training);
    find_endless_rollouts();
    for (std::size_t index = 0; index < shifts_.size(); ++index) link_shift(index);
    run_.pace = pace();
    return background_parts(training);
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
        link_to_own(index, previous);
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

  [[nodiscard]] IntervalSet time_of_shifts(bool of_rollout) const {
    std::vector<Interval> times;
    for (const Shift& shift : shifts_) {
      if (shift.span != nullptr && shift.is_rollout == of_rollout &&
          timeline_.stages[shift.span->stage.value_or(0)].is_known)
        times.push_back(shift.time());
    }
    return IntervalSet(std::move(times));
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

  [[nodiscard]] bool share_a_step(std::uint32_t one, std::uint32_t other) const {
    const Span* const first = run_.parts[one].span;
    const Span* const second = run_.parts[other].span;
    if (first == nullptr || second == nullptr) return false;
    // A stage ran before and after the mini-batches that were recorded.
    return first->step == second->step && !timeline_.captures[first->capture].has_some_mini_batches &&
           !timeline_.captures[second->capture].has_some_mini_batches;
  }

  void link_to_own(std::uint32_t index, std::uint32_t previous) {
    const Part& part = run_.parts[index];
    const bool is_pause = part.span != nullptr && part.span == run_.parts[previous].span;
    run_.join_of[part.start] = run_.add({.kind = is_pause ? Join::Kind::Pause : Join::Kind::Lead,
                                         .is_within_step = share_a_step(index, previous),
                                         .part = index,
                                         .section = part.first_section,
                                         .length = part.time.start - run_.parts[previous].time.end},
                                        std::array{JoinInput{run_.parts[previous].returned}});
  }

  // No collective ties the clocks of two jobs.
  [[nodiscard]] bool may_differ_in_clock(const Shift& one, const Shift& other) const {
    if (one.span == nullptr || other.span == nullptr || jobs_[one.span->worker] == jobs_[other.span->worker])
      return false;
    const std::string& host = timeline_.captures[one.span->capture].origin.host;
    return host.empty() || host != timeline_.captures[other.span->capture].origin.host;
  }

  // How long `before` may seem to go on after `next` has begun. Workers that have been idle were waiting for
  // something.
  [[nodiscard]] Nanos leeway(const Shift& before, const Shift& next, Nanos idle) const {
    const Nanos shorter = std::min(before.time().length(), next.time().length());
    const Nanos spread = before.ends.interval().length();
    const Nanos offset = may_differ_in_clock(before, next) ? std::min(idle, before.time().length() / 2) : 0;
    return std::max({std::min(kMillisecond, shorter / 50), std::min(spread, shorter) / 4, offset});
  }

  [[nodiscard]] Nanos idle_before(const Shift& shift) const {
    Nanos idle = kLatestTime;
    for (const Turn& turn : shift.turns) {
      if (turn.previous != kNone)
        idle = std::min(idle, shift.time().start - run_.parts[turn.previous].time.end);
    }
    // Nothing tells it for a driver, or for a worker's first stage.
    return idle < kLatestTime ? idle : shift.time().length() / (run_.is_asynchronous ? 5 : 1);
  }

  // A rollout that ends while training goes on is needed only by the next step.
  static bool needs(const Shift& next, const Shift& before, bool opens_step) {
    return !before.is_rollout || next.is_rollout || opens_step;
  }

  // Those that `next` waits for, the one that ends last first.
  std::vector<Shift*> shifts_before(std::size_t index) {
    const Shift& next = shifts_[index];
    const bool opens_step =
        !next.is_rollout && next.span != nullptr && std::exchange(training_step_, next.step()) != next.step();
    const Nanos idle = idle_before(next);
    std::vector<Shift*> ended;
    for (std::size_t other = index - std::min(index, kRecentShifts); other < index; ++other) {
      Shift& before = shifts_[other];
      if (!before.is_endless && before.time().end - next.time().start <= leeway(before, next, idle))
        ended.push_back(&before);
    }
    if (ended.empty()) return ended;
    std::iter_swap(ended.begin(),
                   std::ranges::max_element(ended, {}, [](const Shift* one) { return one->time().end; }));
    const Shift* const last = ended.front();
    std::erase_if(ended, [&](const Shift* one) {
      return one != last && (one->is_awaited || !needs(next, *one, opens_step));
    });
    const bool are_free = std::ranges::all_of(next.turns, [&](const Turn& turn) {
      return turn.previous == kNone || run_.parts[turn.previous].time.end <= last->time().end;
    });
    return are_free ? ended : std::vector<Shift*>();
  }

  void link_shift(std::size_t index) {
    const Shift& shift = shifts_[index];
    const std::vector<Shift*> before = shifts_before(index);
    if (before.empty()) {
      for (const Turn& turn : shift.turns) {
        if (turn.previous != kNone) link_to_own(turn.first, turn.previous);
      }
      return;
    }
    const std::uint32_t hand_over = add_hand_over(shift, before);
    for (const Turn& turn : shift.turns) {
      const Part& part = run_.parts[turn.first];
      run_.join_of[part.start] = run_.add({.kind = Join::Kind::Lead,
                                           .is_within_step = run_.joins[hand_over].is_within_step,
                                           .hand_over = hand_over,
                                           .part = turn.first,
                                           .section = part.first_section,
                                           .length = part.time.start - shift.time().start},
                                          {});
    }
  }

  std::uint32_t add_hand_over(const Shift& shift, const std::vector<Shift*>& before) {
    const Nanos ready = before.front()->time().end;
    std::vector<JoinInput> inputs;
    bool crosses_workers = false;
    const auto add_input = [&](std::uint32_t part) {
      inputs.push_back({run_.parts[part].returned, static_cast<float>(ready - run_.parts[part].time.end)});
      crosses_workers |= run_.parts[part].worker != run_.parts[shift.turns.front().first].worker;
    };
    for (Shift* one : before) {
      for (const Turn& turn : one->turns) add_input(turn.last);
      // A rollout's own next run takes nothing from it.
      one->is_awaited |= !one->is_rollout || !shift.is_rollout;
    }
    for (const Turn& turn : shift.turns) {
      if (turn.previous != kNone) add_input(turn.previous);
    }
    if (!shift.is_rollout) note_slack(inputs);
    return run_.add(
        {.kind = Join::Kind::HandOver,
         .is_inferred = crosses_workers,
         .is_within_step = share_a_step(before.front()->turns.front().first, shift.turns.front().first),
         .part = shift.turns.front().first,
         .length = shift.time().start - ready},
        inputs);
  }

  // Where training needs both a rollout and its own previous stage, one of the two has ended earlier.
  void note_slack(const std::vector<JoinInput>& inputs) {
    std::map<bool, float> slack;  // by whether it is rollout's
    for (const JoinInput& input : inputs) {
      const Span* const span = run_.parts[run_.part_at(input.node)].span;
      if (span == nullptr || !span->stage) continue;
      float& least =
          slack.try_emplace(timeline_.stages[*span->stage].name == kRolloutStage, input.slack).first->second;
      least = std::min(least, input.slack);
    }
    if (slack.size() == 2) rollouts_leads_.push_back(std::llround(slack[true] - slack[false]));
  }

  [[nodiscard]] std::optional<Pace> pace() const {
    if (!run_.is_asynchronous || run_.has_endless_rollout || rollouts_leads_.empty()) return std::nullopt;
    const Nanos lead =
        std::reduce(rollouts_leads_.begin(), rollouts_leads_.end()) / std::ssize(rollouts_leads_);
    return Pace{lead < 0 ? Pool::Rollout : Pool::Trainer, std::abs(lead)};
  }

  [[nodiscard]] std::vector<bool> background_parts(const IntervalSet& training) const {
    std::vector<bool> is_background(run_.parts.size());
    for (std::uint32_t part = 0; part < run_.parts.size(); ++part)
      is_background[part] = shift_of_[part] == kNone;
    for (const Shift& shift : shifts_) {
      const bool is_beside = 2 * training.length_within(shift.time()) >= shift.time().length();
      if (!shift.is_rollout || shift.is_awaited || !(is_beside || shift.is_endless)) continue;
      for (const Turn& turn : shift.turns) {
        for (std::uint32_t part = turn.first; part <= turn.last; ++part) is_background[part] = true;
      }
    }
    return is_background;
  }

  const DiagnosisContext& context_;
  const Timeline& timeline_;
  RunGraph& run_;
  std::vector<std::uint32_t> jobs_;  // by worker
  std::vector<Shift> shifts_;
  std::vector<std::uint32_t> shift_of_;  // by part, until the shifts are sorted
  std::map<std::pair<std::uint32_t, Pool>, std::uint32_t> outside_;
  std::optional<std::int64_t> training_step_;
  std::vector<Nanos> rollouts_leads_;  // how much sooner than the trainer it was ready
};

}  // namespace

std::vector<bool> join_stages(const DiagnosisContext& context, RunGraph& run) {
  return StageLinker(context, run).link_all();
}

}  // namespace rlinsight::replay
