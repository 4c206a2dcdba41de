// The hand-overs between stages. A driver starts a stage once all workers have returned from those before it,
// but no profile records that, so it is inferred: where all workers of a stage start after another has
// ended everywhere, they waited for it. Otherwise each worker goes on by itself.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "shifts.h"

namespace rlinsight::replay {
namespace {

constexpr std::size_t kRecentShifts = 64;

class StageLinker {
 public:
  StageLinker(const DiagnosisContext& context, RunGraph& run)
      : context_(context),
        timeline_(context.timeline),
        run_(run),

        shifts_(shifts_of(context, run)) {}

  std::vector<bool> link_all() {
    for (std::size_t index = 0; index < shifts_.size(); ++index) link_shift(index);
    run_.pace = pace();
    return background_parts();
  }

 private:
  // No collective ties the clocks of two jobs.
  [[nodiscard]] bool may_differ_in_clock(const Shift& one, const Shift& other) const {
    if (one.span == nullptr || other.span == nullptr ||
        run_.jobs[one.span->worker] == run_.jobs[other.span->worker])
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
    // Nothing tells it for a driver, or for a worker's first stage, which in a synchronous run waited long.
    const bool is_drivers =
        timeline_.workers[run_.parts[shift.turns.front().first].worker].pool == Pool::Driver;
    return idle == kLatestTime && (run_.is_asynchronous || is_drivers) ? shift.time().length() / 5 : idle;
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
        if (turn.previous != kNone) join_to_own(timeline_, run_, turn.first, turn.previous);
      }
      return;
    }
    const std::uint32_t hand_over = add_hand_over(shift, before);
    for (const Turn& turn : shift.turns) {
      const Part& part = run_.parts[turn.first];
      run_.join_of[part.first_section] = run_.add({.kind = Join::Kind::Lead,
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
    std::vector<std::uint32_t> parts;  // by input
    bool crosses_workers = false;
    const auto add_input = [&](std::uint32_t part) {
      parts.push_back(part);
      inputs.push_back(
          {run_.parts[part].end_section - 1, static_cast<float>(ready - run_.parts[part].time.end)});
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
    if (!shift.is_rollout && run_.is_asynchronous) note_slack(inputs, parts);
    return run_.add(
        {.kind = Join::Kind::HandOver,
         .is_inferred = crosses_workers,
         .is_within_step = share_a_step(timeline_, run_.parts[before.front()->turns.front().first],
                                        run_.parts[shift.turns.front().first]),
         .part = shift.turns.front().first,
         .length = shift.time().start - ready},
        inputs);
  }

  // Where training needs both a rollout and its own previous stage, one of the two has ended earlier.
  void note_slack(const std::vector<JoinInput>& inputs, const std::vector<std::uint32_t>& parts) {
    std::map<bool, float> slack;  // by whether it is rollout's
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const JoinInput& input = inputs[index];
      const Span* const span = run_.parts[parts[index]].span;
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

  [[nodiscard]] std::vector<bool> background_parts() const {
    const IntervalSet training = time_of_shifts(timeline_, shifts_, false);
    std::vector<bool> is_background(run_.parts.size(), true);
    for (const Shift& shift : shifts_) {
      const bool is_beside =
          shift.is_endless || 2 * training.length_within(shift.time()) >= shift.time().length();
      if (shift.span == nullptr || (shift.is_rollout && !shift.is_awaited && is_beside)) continue;
      for (const Turn& turn : shift.turns) {
        for (const std::uint32_t part : run_.of_spans[context_.index_of(*run_.parts[turn.first].span)])
          is_background[part] = false;
      }
    }
    return is_background;
  }

  const DiagnosisContext& context_;
  const Timeline& timeline_;
  RunGraph& run_;
  std::vector<Shift> shifts_;
  std::optional<std::int64_t> training_step_;
  std::vector<Nanos> rollouts_leads_;  // how much sooner than the trainer it was ready
};

}  // namespace

std::vector<bool> join_stages(const DiagnosisContext& context, RunGraph& run) {
  return StageLinker(context, run).link_all();
}

}  // namespace rlinsight::replay
