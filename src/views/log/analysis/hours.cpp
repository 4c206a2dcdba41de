// Where did the hours go, and how fast is a step?
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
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

// `tokens` may be empty.
StageMean mean_of(std::string stage, const Column& seconds, const Column& tokens) {
  StageMean own{std::move(stage), sum(seconds) / static_cast<double>(seconds.size())};
  double squares = 0;
  double counted_seconds = 0;
  for (std::size_t index = 0; index < seconds.size(); ++index) {
    squares += std::pow(or_zero(seconds[index]) - own.per_step, 2);
    if (!tokens.empty() && !std::isnan(tokens[index])) counted_seconds += or_zero(seconds[index]);
  }
  if (seconds.size() > 1)
    own.error = std::sqrt(squares / static_cast<double>(seconds.size() * (seconds.size() - 1)));
  if (sum(tokens) > 0) own.per_token = counted_seconds / sum(tokens);
  return own;
}

void measure_stages(Context& context) {
  const Run& run = context.run;
  context.out.step =
      mean_of("step", values_at(run.work, context.steady), values_at(run.measures.tokens, context.steady));
  for (const Timer& timer : run.timers) {
    if (!is_work(timer.use) || std::ranges::count(context.out.stages, timer.stage, &StageMean::stage) > 0)
      continue;
    Column seconds(context.steady.size());
    for (const Timer& part : run.timers) {
      for (std::size_t index = 0; is_work(part.use) && part.stage == timer.stage && index < seconds.size();
           ++index)
        seconds[index] += or_zero(part.seconds[context.steady[index]]);
    }
    const Column tokens =
        timer.tokens == TokenKind::None ? Column() : values_at(run.tokens_of(timer), context.steady);
    context.out.stages.push_back(mean_of(timer.stage, seconds, tokens));
  }
}

// verl's throughput is tokens / (its step timer x devices).
std::optional<std::int64_t> devices_of(const Context& context) {
  const Run& run = context.run;
  const auto total = std::ranges::find(run.timers, context.framework->total, &Timer::name);
  if (total == run.timers.end() || run.measures.tokens.empty() || run.measures.throughput.empty())
    return std::nullopt;
  Column counts;
  for (const std::uint32_t index : context.steady)
    counts.push_back(run.measures.tokens[index] / total->seconds[index] / run.measures.throughput[index]);
  const double count = median(counts);
  const bool is_whole = count > 0.5 && count < 1e7 && std::abs(count - std::round(count)) < 0.02;
  return is_whole ? std::optional(std::llround(count)) : std::nullopt;
}

std::optional<double> if_logged(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

void divide_hours(Context& context) {
  RunAnalysis& out = context.out;
  out.shares = shares_of(context.run, mark_warm_ups(context));
  for (const Share& share : out.shares) out.whole += share.seconds;
  out.typical_step = exact_quantile(values_at(context.run.work, context.steady), 0.5);
  context.answer("hours", "Where did the hours go?", hours_text(out), out.whole);
}

void measure_speed(Context& context) {
  RunAnalysis& out = context.out;
  const Measures& logged = context.run.measures;
  measure_stages(context);
  out.tokens_per_step = if_logged(mean(values_at(logged.tokens, context.steady)));
  out.devices = devices_of(context);
  out.mfu = if_logged(context.steady_median(logged.mfu));
  const double per_token = out.step->per_token.value_or(0);
  out.throughput = if_logged(out.devices && per_token > 0 ? 1 / per_token / static_cast<double>(*out.devices)
                                                          : context.steady_median(logged.throughput));

  const bool has_chores = std::ranges::any_of(context.run.timers, [](const Timer& one) {
    return (one.use == Use::Validation || one.use == Use::Checkpoint) && sum(one.seconds) > 1;
  });
  std::string text =
      out.is_warm_up[context.steady.front()]
          ? fmt::format("A step takes {}, but that includes warm-up", duration(context.typical()))
          : fmt::format("The median step takes {}{}", duration(context.typical()),
                        has_chores ? " without validation and checkpoints" : "");
  if (const std::string only = only_stage(context.run); !only.empty())
    return context.answer(
        "speed", "How fast is a step?",
        fmt::format("The log has only {}, which takes {} in the median. All figures here are of that alone.",
                    only, duration(context.typical())));
  if (out.throughput) {
    text += fmt::format(
        ". It trains on {} tokens per second and device{}", amount(*out.throughput),
        out.devices ? ", with " + counted(static_cast<std::uint64_t>(*out.devices), "device") : "");
  } else if (per_token > 0) {
    text +=
        fmt::format(". It trains on {} tokens per second, on all devices together", amount(1 / per_token));
  }
  if (out.mfu) text += ". The actor's update has an MFU of " + percent(*out.mfu);
  if (!out.mfu && std::isfinite(context.steady_median(logged.tflops)))
    text += fmt::format(". The actor's update reaches {} TFLOP/s per device",
                        amount(context.steady_median(logged.tflops)));
  context.answer("speed", "How fast is a step?", text + ".");
}

void find_large_stages(Context& context) {
  const Run& run = context.run;
  for (std::size_t index = 0; index < run.timers.size(); ++index) {
    const Timer& timer = run.timers[index];
    const TimerRule* const rule = context.framework->rule_of(timer.name);
    const bool is_untimed = timer.use == Use::Untimed;
    if (!is_untimed && (timer.use != Use::Stage || rule == nullptr || rule->if_large.empty())) continue;
    const double usual = context.steady_median(timer.seconds);
    // A log with few timers leaves the rest untimed by design.
    const bool has_timers = std::ranges::count(run.timers, Use::Stage, &Timer::use) >= 3 &&
                            std::ranges::none_of(run.timers, [](const Timer& one) {
                              return one.use == Use::Beside && sum(one.seconds) > 0;
                            });
    if (!(usual >= 1 && usual >= (is_untimed ? 0.25 : rule->large_share) * context.typical()) ||
        (is_untimed && !has_timers))
      continue;
    LogFinding finding{{.kind = &kLargeStage, .cost = nanos_of(sum(timer.seconds)), .title = "large stage"}};
    finding.message = fmt::format("{} takes {} of a median step of {}, which is {}. {}",
                                  is_untimed ? "Work that has no timer" : timer.name, duration(usual),
                                  duration(context.typical()), percent(usual / context.typical()),
                                  is_untimed ? "The log does not say what it is."
                                             : "That is much for a stage that neither generates nor trains.");
    finding.advice = is_untimed
                         ? "Sample the driver with py-spy during a step, and give the recording to rlinsight."
                         : rule->if_large;
    finding.timer_index = index;
    context.add_finding(std::move(finding));
    context.suspect({index, {}, sum(timer.seconds)});
  }
}

}  // namespace rlinsight::log_view
