// What bounds the rollout, and who waits for whom where it runs beside the training.
#include <fmt/format.h>

#include <algorithm>

#include "questions.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

const Timer* rollout_timer(const Run& run, bool (*fits)(const Timer&)) {
  const auto found = std::ranges::find_if(
      run.timers, [&](const Timer& one) { return one.stage == kRolloutStage && fits(one); });
  return found == run.timers.end() ? nullptr : &*found;
}

// How the rollout's time follows a column: 1 is in proportion, and 0 not at all.
std::optional<Line> elasticity_of(const Context& context, const Timer& rollout, const Column& driver) {
  const auto logarithms = [&](const Column& column) {
    Column values = values_at(column, context.steady);
    for (double& value : values) value = value > 0 ? std::log(value) : kNotLogged;
    return values;
  };
  return driver.empty() || context.steady.size() < 6
             ? std::nullopt
             : fit_line(logarithms(driver), logarithms(rollout.seconds));
}

// Requests that wait for room in the cache also end one after another, so their spread alone proves no tail.
// How the time varies from step to step can tell the two apart.
std::string evidence_of_steps(const Context& context, const Timer& rollout) {
  const Measures& logged = context.run.measures;
  const auto all = elasticity_of(
      context, rollout, logged.response_tokens.empty() ? logged.response_length : logged.response_tokens);
  const auto longest = elasticity_of(context, rollout, logged.longest_response);
  const auto follows = [](const std::optional<Line>& line) {
    return line && line->explained > 0.5 && line->slope > 0.5 && line->slope > 3 * line->slope_error;
  };
  if (follows(longest) && (!all || longest->explained > all->explained + 0.1))
    return "From step to step, its time follows the longest response, so that bounds it.";
  if (follows(all) && (!follows(longest) || all->explained > longest->explained + 0.1))
    return "From step to step, its time follows the tokens of all responses, so the longest alone do not "
           "bound it.";
  if (all && all->slope + 3 * all->slope_error < 0.3 && !longest)
    return "From step to step, its time hardly follows the tokens of all responses, so the longest or a "
           "fixed cost bound it.";
  return "";
}

std::string lengths_text(const Context& context) {
  const Measures& logged = context.run.measures;
  const double usual = context.steady_median(logged.response_length);
  const double longest = context.steady_median(logged.longest_response);
  const double clipped = context.steady_median(logged.clipped_share);
  if (std::isnan(usual) || std::isnan(longest)) return "";
  if (longest <= usual * 1.001) return fmt::format("All responses have {} tokens.", amount(usual));
  return fmt::format("In a median step, responses have {} tokens on average and {} at most{}.", amount(usual),
                     amount(longest),
                     clipped >= 0.05 ? fmt::format("; {} reach the limit", percent(clipped)) : "");
}

struct Requests {
  std::string text;
  std::optional<double> cost;
  bool is_decisive = false;
};

Requests requests_of(const Context& context, double rollout) {
  const Measures& logged = context.run.measures;
  const double tools = or_zero(context.steady_median(logged.slowest_tools));
  const double slowest = context.steady_median(logged.slowest_request) + tools;
  const double usual =
      context.steady_median(logged.mean_request) + or_zero(context.steady_median(logged.mean_tools));
  if (!(slowest > 0)) return {};
  if (tools >= 0.5 * rollout) {
    return {fmt::format("Tool calls: they take {} of the slowest request's {}.", duration(tools),
                        duration(slowest)),
            sum(logged.slowest_tools), true};
  }
  const std::string of_tools = tools >= 0.05 * rollout
                                   ? fmt::format(" Tool calls are {} of the slowest.", duration(tools))
                               : logged.slowest_tools.empty() ? ""
                                                              : " Tool calls do not matter.";
  if (slowest < 0.67 * rollout) {
    return {fmt::format("Not only its requests: the slowest takes {} of its {}. The rest is work around "
                        "them, such as waking "
                        "the engines or scoring.{}",
                        duration(slowest), duration(rollout), of_tools),
            (rollout - slowest) * static_cast<double>(context.run.steps.size()), true};
  }
  if (std::isnan(usual)) return {of_tools.empty() ? "" : of_tools.substr(1)};
  if (usual > 0.9 * slowest)
    return {
        fmt::format("It has no tail: the requests end together, after {}.{}", duration(slowest), of_tools),
        std::nullopt, true};
  const std::string spread = fmt::format("The mean request ends after {}, and the slowest after {}.{}",
                                         duration(usual), duration(slowest), of_tools);
  if (usual > 0.35 * slowest) return {spread};
  return {"Its longest responses. " + spread,
          (slowest - usual) * static_cast<double>(context.run.steps.size()), true};
}

}  // namespace

void explain_rollout(Context& context) {
  const Timer* const rollout =
      rollout_timer(context.run, [](const Timer& one) { return !one.is_wait && one.use != Use::Total; });
  const double seconds = rollout != nullptr ? context.steady_median(rollout->seconds) : 0;
  if (!(seconds >= 0.1 * context.typical()) || rollout == nullptr) return;
  const Requests requests = requests_of(context, seconds);
  const std::string evidence = requests.is_decisive ? "" : evidence_of_steps(context, *rollout);
  std::string text;
  for (const std::string& part : {evidence, requests.text, lengths_text(context)})
    text += part.empty() || text.empty() ? part : " " + part;
  if (text.empty()) return;
  if (!requests.is_decisive && evidence.empty()) text = "The log cannot tell. " + text;
  context.answer("rollout", "What bounds the rollout?", text, requests.cost);
}

void explain_waiting(Context& context) {
  const Run& run = context.run;
  const Timer* const wait =
      rollout_timer(run, [](const Timer& one) { return one.is_wait && one.use == Use::Stage; });
  const Timer* const beside = rollout_timer(run, [](const Timer& one) { return one.use == Use::Beside; });
  const auto untimed = std::ranges::find(run.timers, Use::Untimed, &Timer::use);
  const double work = sum(values_at(run.work, context.steady));
  if ((wait == nullptr && (beside == nullptr || untimed == run.timers.end())) || !(work > 0)) return;

  const Column& waiting = wait != nullptr ? wait->seconds : untimed->seconds;
  const double share = sum(values_at(waiting, context.steady)) / work;
  const double rollout_idle = context.steady_median(run.measures.rollout_idle);
  std::string text = wait != nullptr ? fmt::format("The trainer waits for rollouts {} of the time ({})",
                                                   percent(share), wait->name)
                                     : fmt::format(
                                           "The rollout runs beside the training. The trainer's wait has no "
                                           "timer, and is at most {} of the time",
                                           percent(share));
  text += std::isnan(rollout_idle)
              ? "."
              : fmt::format(", and the rollout side pauses {} of its own.", percent(rollout_idle));
  const bool is_asynchronous = beside != nullptr || !run.measures.trainer_idle.empty();
  if (share < 0.05) text += " So the training side sets the pace.";
  if (wait != nullptr && is_asynchronous && share >= 0.2) {
    context.out.has_hints = true;
    text += rollout_idle >= 0.2 ? " Both wait, so check how far the rollout may run ahead."
                                : " So the rollout sets the pace, and more devices for it would help.";
  }
  context.answer("waiting", "Who waits for whom?", text,
                 wait != nullptr ? std::optional(sum(waiting)) : std::nullopt);
}

}  // namespace rlinsight::log_view
