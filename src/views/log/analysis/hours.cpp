// Where did the hours go?
#include <fmt/format.h>

#include <algorithm>

#include "questions.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kLongestWarmUp = 3;
constexpr std::size_t kStepsAfterWarmUp = 8;

// How much longer the timer took in this step than in those from `first` to `end`, beyond its tokens and its
// noise.
double warm_up_excess(const Run& run, const Timer& timer, std::size_t index, std::size_t first,
                      std::size_t end) {
  const auto later = [&](const Column& column) { return Values(column).subspan(first, end - first); };
  const std::vector<const Column*> drivers = drivers_of(run, timer);
  const double tokens = drivers.empty() ? 1 : (*drivers.front())[index] / median(later(*drivers.front()));
  const double expected = median(later(timer.seconds)) * std::fmax(tokens, 1);
  const double excess = timer.seconds[index] - expected;
  const bool is_clear =
      excess > 0.15 * expected && excess > 3 * or_zero(step_to_step_noise(later(timer.seconds)));
  return is_clear ? excess : 0;
}

// The first step of a launch compiles, allocates and fills caches, and one or two more may. Adds to each
// timer's excess.
void find_warm_up(Context& context, std::size_t start, std::size_t end, Column& excess) {
  const Run& run = context.run;
  std::size_t index = start;
  for (; index < std::min(start + kLongestWarmUp, end); ++index) {
    const std::size_t later_end = std::min(index + 1 + kStepsAfterWarmUp, end);
    Column own(run.timers.size());
    for (std::size_t timer = 0; timer < own.size() && index + 1 < end; ++timer) {
      if (is_work(run.timers[timer].use))
        own[timer] = warm_up_excess(run, run.timers[timer], index, index + 1, later_end);
    }
    if (index > start && (sum(own) < 0.1 * run.work[index] || later_end - index <= kLongestWarmUp)) break;
    context.out.is_warm_up[index] = true;
    for (std::size_t timer = 0; timer < own.size(); ++timer) excess[timer] += own[timer];
  }
  if (index > start) context.add_mark({Mark::Kind::WarmUp, start, index - 1, std::nullopt, "warm-up"});
}

Column mark_warm_ups(Context& context) {
  const Run& run = context.run;
  Column excess(run.timers.size());
  context.out.is_warm_up.assign(run.steps.size(), false);
  std::size_t start = 0;
  for (std::size_t launch = 0; launch <= run.restarts.size(); ++launch) {
    const std::size_t end = launch < run.restarts.size() ? run.restarts[launch].index : run.steps.size();
    if (launch > 0 || run.has_start) find_warm_up(context, start, end, excess);
    start = end;
  }
  const bool has_steady = std::ranges::count(context.out.is_warm_up, false) > 0;
  for (std::uint32_t index = 0; index < run.steps.size(); ++index) {
    if (!has_steady || !context.out.is_warm_up[index]) context.steady.push_back(index);
  }
  return excess;
}

std::vector<Share> shares_of(const Run& run, const Column& warm_up) {
  std::vector<Share> shares;
  for (std::size_t index = 0; index < run.timers.size(); ++index) {
    const Timer& timer = run.timers[index];
    if (is_in_bar(timer.use)) shares.push_back({timer.name, index, sum(timer.seconds) - warm_up[index]});
  }
  double restarts = 0;
  for (const Restart& restart : run.restarts) restarts += restart.redone + restart.down.value_or(0);
  for (const Share& other : {Share{"warm-up", {}, sum(warm_up)}, Share{"restarts", {}, restarts},
                             Share{"first validation", {}, run.early_validation},
                             Share{"between steps", {}, run.between_steps.value_or(0)}}) {
    if (other.seconds > 0) shares.push_back(other);
  }
  std::ranges::stable_sort(shares, std::greater(), &Share::seconds);
  return shares;
}

std::string share_name(const Run& run, const Share& share) {
  if (!share.timer) return share.name == "between steps" ? "time between steps" : share.name;
  const Timer& timer = run.timers[*share.timer];
  if (timer.use == Use::Validation) return fmt::format("validation ({})", timer.name);
  if (timer.use == Use::Checkpoint) return fmt::format("checkpoints ({})", timer.name);
  if (timer.use == Use::Untimed)
    return std::ranges::count(run.timers, Use::Stage, &Timer::use) == 0 ? "stages that the log does not have"
                                                                        : "time in no timer";
  return timer.is_wait ? fmt::format("waiting for rollouts ({})", timer.name) : timer.name;
}

std::string hours_text(const RunAnalysis& out) {
  constexpr std::size_t kMostNamed = 6;
  std::vector<std::string> parts;
  double rest = 0;
  for (const Share& share : out.shares) {
    if (parts.size() < kMostNamed && share.seconds >= 0.02 * out.whole && share.seconds > 0) {
      parts.push_back(fmt::format("{} {}", share_name(out.run, share), percent(share.seconds / out.whole)));
    } else {
      rest += share.seconds;
    }
  }
  if (rest >= 0.005 * out.whole && rest > 0) parts.push_back("the rest " + percent(rest / out.whole));
  return fmt::format("{} took {}{}{}.{}", counted(out.run.steps.size(), "step"), duration(out.whole),
                     parts.empty() ? "" : ": ", listed(parts),
                     out.run.between_steps || out.run.steps.size() < 2
                         ? ""
                         : " Without dates on its lines, time between steps is unknown.");
}

}  // namespace

void divide_hours(Context& context) {
  RunAnalysis& out = context.out;
  out.shares = shares_of(context.run, mark_warm_ups(context));
  for (const Share& share : out.shares) out.whole += share.seconds;
  out.typical_step = exact_quantile(values_at(context.run.work, context.steady), 0.5);
  context.answer("hours", "Where did the hours go?", hours_text(out), out.whole);
}

}  // namespace rlinsight::log_view
