// How fast is a step, and each of its stages?
#include <fmt/format.h>

#include <algorithm>

#include "questions.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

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

  std::string text =
      out.only_warms_up()
          ? fmt::format("A step takes {}, but that includes warm-up", duration(context.typical()))
          : fmt::format("The median step takes {}{}", duration(context.typical()),
                        has_chores(context.run) ? " without validation and checkpoints" : "");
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

}  // namespace rlinsight::log_view
